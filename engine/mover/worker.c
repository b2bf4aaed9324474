// A keeper and the mover that it runs, asked for one thing at a time. See dmfs-mover(7).
#include "engine/mover/worker.h"

#include "engine/base/text.h"
#include "engine/mover/transcript.h"

enum {
    LONGEST_MESSAGE = 2000 // in bytes; the rest is dropped
};

struct Worker {
    Record *agent;
    Link *link;
    Transcript transcript;
    bool is_serving;
    Callback *gone;
    void *gone_data;

    // Of the latest request.
    const StepCall *call; // NULL once it is answered
    Answered *answered;
    void *data;
    MoverProgress progress;
    int64_t since; // the time after that is not yet in its progress
    bool is_being_killed;
    bool has_left_target; // the mover has promised that it is as it was
    char *held_answer;    // a line that came while it was being killed
};

char *worker_printable(const char *text)
{
    const char *message = text && *text ? text : "the mover gave no reason";
    GString *printable = g_string_new(NULL);
    text_append_printable(printable, message, strnlen(message, LONGEST_MESSAGE));
    return g_string_free(printable, false);
}

MoverProgress worker_progress(const Worker *worker)
{
    MoverProgress progress = worker->progress;
    const int64_t greeted = link_greeted_at(worker->link);
    if (worker->call && greeted)
        *(progress.waits_for ? &progress.waited : &progress.worked) +=
            MAX(clock_now() - MAX(worker->since, greeted), 0);
    return progress;
}

static void count_time(Worker *worker)
{
    worker->progress = worker_progress(worker);
    worker->since = clock_now();
}

static void give_answer(Worker *worker, Answer answer)
{
    count_time(worker);
    answer.elapsed = worker->progress.worked + worker->progress.waited;
    g_autofree char *failure = worker_printable(answer.failure);
    if (answer.kind == ANSWER_FAILED) {
        answer.failure = failure;
        answer.is_in_doubt = !worker->has_left_target && link_greeted_at(worker->link) != 0;
        answer.is_unreached = link_is_unreached(worker->link);
        answer.is_astray = link_is_astray(worker->link);
    }
    transcript_turn(&worker->transcript, NULL);
    g_clear_pointer(&worker->progress.waits_for, g_free);
    worker->call = NULL;
    worker->answered(worker->data, &answer);
}

// What follows the word, or NULL if the line does not start with it.
static const char *after_word(const char *line, const char *word)
{
    const size_t length = *line == *word ? strlen(word) : 0;
    if (length == 0 || strncmp(line, word, length) != 0 || (line[length] && line[length] != ' '))
        return NULL;
    return line + length + (line[length] == ' ');
}

// False if the line is no answer. The answer borrows from it, and owns its result.
static bool read_answer(const char *line, Answer *answer)
{
    *answer = (Answer){ANSWER_FAILED, .failure = after_word(line, "failed")};
    const char *deferred = after_word(line, "deferred");
    const char *result = deferred ? deferred : after_word(line, "done");
    if (!result)
        return answer->failure != NULL;
    answer->result =
        *result ? json_loads(result, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL) : json_null();
    if (answer->result)
        answer->kind = deferred ? ANSWER_DEFERRED : ANSWER_DONE;
    else
        answer->failure =
            "the mover's answer has a result that is not JSON, or is longer than 1 MiB";
    return true;
}

static bool take_answer(Worker *worker, const char *line)
{
    Answer answer;
    if (!read_answer(line, &answer))
        return false;
    G_GNUC_UNUSED json_auto_t *result = answer.result;
    // A mover that has failed may be about to exit, which would fail the next task too, and may
    // have left children that still use the slot.
    if (answer.kind == ANSWER_FAILED)
        worker_kill(worker);
    if (!worker->is_being_killed) {
        give_answer(worker, answer);
    } else if (!worker->held_answer) {
        worker->held_answer = g_strdup(line);
        worker->has_left_target = after_word(line, "failed") != NULL;
    }
    return true;
}

static bool hear_progress(void *worker, const char *text)
{
    return g_ascii_string_to_signed(text, 10, 0, INT64_MAX, &((Worker *)worker)->progress.bytes,
                                    NULL);
}

static bool hear_rows(void *worker, const char *text)
{
    return g_ascii_string_to_signed(text, 10, 0, INT64_MAX, &((Worker *)worker)->progress.rows,
                                    NULL);
}

static bool hear_waiting(void *data, const char *text)
{
    Worker *worker = data;
    count_time(worker);
    g_free(worker->progress.waits_for);
    worker->progress.waits_for = *text ? worker_printable(text) : NULL;
    return true;
}

static bool hear_unchanged(void *worker, const char *text)
{
    ((Worker *)worker)->has_left_target |= !*text;
    return !*text;
}

static bool take_message(const Hearing *hearings, void *data, const char *line)
{
    for (const Hearing *hearing = hearings; hearing && hearing->word; hearing++) {
        const char *rest = after_word(line, hearing->word);
        if (!rest)
            continue;
        if (hearing->hear_text)
            return hearing->hear_text(data, rest);
        json_auto_t *message = json_loads(rest, 0, NULL);
        if (json_is_object(message))
            hearing->hear_json(data, message);
        return json_is_object(message);
    }
    return false;
}

static void on_output(void *data, bool is_error, char *line, size_t length)
{
    static const Hearing OF_ANY_STEP[] = {
        {"progress", .hear_text = hear_progress},
        {"rows", .hear_text = hear_rows},
        {"waiting", .hear_text = hear_waiting},
        {"target-unchanged", .hear_text = hear_unchanged},
        {NULL, NULL, NULL},
    };
    Worker *worker = data;
    if (length > 0 && line[length - 1] == '\r')
        line[--length] = '\0';
    const StepCall *call = worker->call;
    const bool is_for_dmfs = !is_error && call &&
                             (take_message(OF_ANY_STEP, worker, line) ||
                              take_message(call->hearings, call->data, line) ||
                              (worker->is_serving && take_answer(worker, line)));
    if (!is_for_dmfs)
        transcript_add(&worker->transcript, is_error, line, length);
}

static void on_exited(void *data, const char *failure)
{
    Worker *worker = data;
    const bool was_serving = worker->is_serving;
    worker->is_serving = false;
    g_autofree char *held = g_steal_pointer(&worker->held_answer);
    Answer answer = {ANSWER_DONE, .result = json_null()};
    if (!worker->call) {
        // It may have held something that later tasks will miss.
        if (was_serving && failure)
            transcript_add(&worker->transcript, true, failure, strlen(failure));
    } else if (held ? read_answer(held, &answer) : !failure && !was_serving) {
        G_GNUC_UNUSED json_auto_t *result = answer.result;
        give_answer(worker, answer);
    } else {
        g_autofree char *why =
            g_strjoin(": ", failure ? failure : "the mover exited without an answer",
                      worker->transcript.last_line, NULL);
        give_answer(worker, (Answer){ANSWER_FAILED, .failure = why});
    }
}

Worker *worker_new(Links *links, JobLog *log, const Record *agent, GError **error)
{
    static const LinkListener LISTENER = {on_output, on_exited};
    g_autofree Worker *worker = g_new(Worker, 1);
    Link *link = link_open(links, agent, &LISTENER, worker, error);
    if (!link)
        return NULL;
    *worker = (Worker){record_copy(agent), link, .transcript.log = log};
    return g_steal_pointer(&worker);
}

static void on_gone(void *data)
{
    Worker *worker = data;
    worker->gone(worker->gone_data);
    g_free(worker->progress.waits_for);
    g_free(worker->held_answer);
    g_free(worker->agent);
    g_free(worker);
}

void worker_close(Worker *worker, Callback *gone, void *data)
{
    worker_kill(worker);
    transcript_turn(&worker->transcript, NULL);
    worker->gone = gone;
    worker->gone_data = data;
    link_close(worker->link, on_gone);
}

const Record *worker_agent(const Worker *worker)
{
    return worker->agent;
}

bool worker_is_usable(const Worker *worker)
{
    return link_is_usable(worker->link);
}

bool worker_is_serving(const Worker *worker)
{
    return worker->is_serving;
}

void worker_set_claim(Worker *worker, json_t *claim)
{
    link_set_claim(worker->link, claim);
}

void worker_ask(Worker *worker, const Mover *mover, EntityId job, const StepCall *call,
                Answered *answered, void *data)
{
    transcript_turn(&worker->transcript, call->label);
    worker->transcript.job = job;
    worker->call = call;
    worker->answered = answered;
    worker->data = data;
    worker->progress = (MoverProgress){.bytes = -1, .rows = -1};
    worker->since = clock_now();
    worker->is_being_killed = worker->has_left_target = false;
    if (!worker->is_serving)
        link_run(worker->link, mover->path, (const char *const *)call->request.environment,
                 mover->serves);
    worker->is_serving = mover->serves;
    if (mover->serves)
        link_input(worker->link, call->request.line);
}

void worker_kill(Worker *worker)
{
    if (!worker->call || worker->is_being_killed)
        return;
    worker->is_being_killed = true;
    link_kill(worker->link);
}
