// The PostgreSQL mover: answers requests until its input ends or it is told to stop.
// See dmfs-postgres(7).
#include "engine/movers/postgres/cancel.h"
#include "engine/movers/postgres/session.h"
#include "engine/movers/postgres/steps.h"
#include "engine/movers/reply.h"

#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

static const struct {
    const char *name;
    Step *run;
} STEPS[] = {
    {"discover", step_discover}, {"begin", step_begin}, {"copy", step_copy},
    {"prepare", step_prepare},   {"share", step_share}, {"finish", step_finish},
    {"abort", step_abort},       {"end", step_end},
};

static sem_t stop_request;
// Held while a request is answered, and for good by the thread that ends the process.
static GMutex busy;

static void release_all(void)
{
    g_mutex_lock(&busy);
    copy_release();
    begin_release();
    cancels_await();
}

static void request_stop(int signal_number G_GNUC_UNUSED)
{
    sem_post(&stop_request);
}

static void *await_stop(void *data G_GNUC_UNUSED)
{
    while (sem_wait(&stop_request) != 0)
        continue;
    sessions_interrupt_finally();
    release_all();
    _exit(EXIT_FAILURE);
}

static bool dispatch(const char *line, Answer *answer, GError **error)
{
    g_autoptr(json_t) request = json_loads(line, 0, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(STEPS); i++) {
        if (g_strcmp0(field_text(request, "step"), STEPS[i].name) == 0)
            return STEPS[i].run(request, answer, error);
    }
    return REFUSE(error, EINVAL, "this is no request; see dmfs-mover(7)");
}

// False if it gave no answer, and the process must end.
static bool answer_request(const char *line)
{
    g_autoptr(GError) error = NULL;
    Answer answer = {.word = "done"};
    g_mutex_lock(&busy);
    sessions_resume();
    const bool is_done = dispatch(line, &answer, &error);
    // The answer failed would promise that no row was added.
    const bool is_in_doubt = !is_done && error->code == ERROR_IN_DOUBT;
    if (is_done)
        reply(answer.word, answer.result);
    else if (is_in_doubt)
        reply_log("%s", error->message);
    else
        reply_failed(error);
    g_mutex_unlock(&busy);
    return !is_in_doubt;
}

int main(void)
{
    // Through the environment, so that an address or the user's own setting comes first.
    g_setenv("PGCONNECT_TIMEOUT", "10", false);
    sem_init(&stop_request, false, 0);
    const struct sigaction stop = {.sa_handler = request_stop, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &stop, NULL);
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGHUP, &stop, NULL);
    sigaction(SIGPIPE, &stop, NULL);
    g_thread_unref(g_thread_new("stop", await_stop, NULL));

    g_autofree char *line = NULL;
    bool has_answered = true;
    for (size_t room = 0; has_answered && getline(&line, &room, stdin) > 0;)
        has_answered = answer_request(line);
    release_all();
    return has_answered ? EXIT_SUCCESS : EXIT_FAILURE;
}
