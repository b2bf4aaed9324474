// One mover on one agent, asked for one thing at a time. See dmfs-mover(7).
#include "engine/run/worker.h"

#include "engine/base/text.h"
#include "engine/run/job_log.h"
#include "engine/run/journal.h"
#include "engine/run/keeper.h"

enum {
    // Of one call's output, the log gets the start and the end.
    LOGGED_BYTES = 32 << 10,
    LINE_OVERHEAD = 40,
    TAIL_LINES = 10,
    KEPT_LINE_BYTES = 1000,
};

struct Worker {
    Runner *runner;
    EntityId job;
    const Mover *mover;
    Record *agent;
    Keeper *keeper;
    bool is_serving; // its mover is alive

    Call call; // it has no `answer` between calls
    bool is_being_killed;
    bool has_refused; // the mover answered failed
    int64_t progress;
    char *held_result; // an answer that came while it was being killed
    Answer held_answer;

    size_t logged;
    size_t unlogged; // lines; the last few are in `tail`
    GString *tail[TAIL_LINES];
    GString *last_line;
    bool last_line_is_error;
};

static void log_line(const Worker *worker, const char *line, size_t length)
{
    job_log_add(worker->runner->log, worker->job, worker->call.label ? worker->call.label : "mover",
                line, length);
}

static void keep_line(GString *kept, const char *line, size_t length)
{
    kept->len = 0;
    text_append_length(kept, line, MIN(length, KEPT_LINE_BYTES));
}

static void note_output(Worker *worker, bool is_error, const char *line, size_t length)
{
    if (length > 0 && (is_error || !worker->last_line_is_error)) {
        keep_line(worker->last_line, line, length);
        worker->last_line_is_error = is_error;
    }
    if (worker->logged < LOGGED_BYTES) {
        worker->logged += length + LINE_OVERHEAD;
        log_line(worker, line, length);
    } else {
        keep_line(worker->tail[worker->unlogged++ % TAIL_LINES], line, length);
    }
}

static void log_tail(Worker *worker)
{
    const size_t left_out = worker->unlogged - MIN(worker->unlogged, TAIL_LINES);
    g_autofree char *gap = left_out ? g_strdup_printf("(%zu lines left out)", left_out) : NULL;
    if (gap)
        log_line(worker, gap, strlen(gap));
    for (size_t i = left_out; i < worker->unlogged; i++)
        log_line(worker, worker->tail[i % TAIL_LINES]->str, worker->tail[i % TAIL_LINES]->len);
    worker->unlogged = 0;
}

static void answer(Worker *worker, Answer kind, const char *text)
{
    log_tail(worker);
    g_autoptr(GString) failure = g_string_new(NULL);
    if (kind == ANSWER_FAILED)
        text_append_printable(failure, text, strnlen(text, LONGEST_FAILURE));
    const Call call = worker->call;
    worker->call = (Call){0};
    call.answer(call.data, worker, kind, kind == ANSWER_FAILED ? failure->str : text);
}

// What follows the word, or NULL if the line does not start with it.
static const char *after_word(const char *line, const char *word)
{
    const size_t length = *line == *word ? strlen(word) : 0;
    if (length == 0 || strncmp(line, word, length) != 0 || (line[length] && line[length] != ' '))
        return NULL;
    return line + length + (line[length] == ' ');
}

static bool take_answer(Worker *worker, const char *line)
{
    static const char *const WORDS[] = {"done", "deferred", "failed"};
    Answer kind = ANSWER_DONE;
    const char *text = NULL;
    while (!(text = after_word(line, WORDS[kind])))
        if (kind++ == ANSWER_FAILED)
            return false;

    worker->has_refused = kind == ANSWER_FAILED;
    if (!*text)
        text = kind == ANSWER_FAILED ? NO_REASON : "null";
    json_auto_t *result = kind == ANSWER_FAILED ? NULL : json_loads(text, JSON_DECODE_ANY, NULL);
    if (kind != ANSWER_FAILED && !result) {
        kind = ANSWER_FAILED;
        text = "the mover's answer has a result that is not JSON, or is longer than 1 MiB";
    }
    // A mover that has failed may be about to exit, which would fail the next task too, and may
    // have left children that still use the slot.
    if (kind == ANSWER_FAILED)
        worker_kill(worker);
    if (!worker->is_being_killed) {
        answer(worker, kind, text);
    } else if (!worker->held_result) {
        worker->held_answer = kind;
        worker->held_result = g_strdup(text);
    }
    return true;
}

static bool take_message(Worker *worker, const char *line)
{
    const char *rest = after_word(line, "progress");
    if (rest)
        return g_ascii_string_to_signed(rest, 10, 0, INT64_MAX, &worker->progress, NULL);
    rest = worker->call.word ? after_word(line, worker->call.word) : NULL;
    json_auto_t *message = rest ? json_loads(rest, 0, NULL) : NULL;
    if (json_is_object(message))
        worker->call.hear(worker->call.data, message);
    return json_is_object(message);
}

static void on_output(void *data, bool is_error, char *line, size_t length)
{
    Worker *worker = data;
    if (length > 0 && line[length - 1] == '\r')
        line[--length] = '\0';
    const bool may_be_for_dmfs = !is_error && worker->call.answer;
    if (may_be_for_dmfs &&
        (take_message(worker, line) || (worker->mover->serves && take_answer(worker, line))))
        return;
    note_output(worker, is_error, line, length);
}

static void on_exited(void *data, const char *failure)
{
    Worker *worker = data;
    const bool was_serving = worker->is_serving;
    worker->is_serving = false;
    g_autofree char *held = g_steal_pointer(&worker->held_result);
    if (!worker->call.answer) {
        // It may have held something that later tasks will miss.
        if (was_serving && failure)
            log_line(worker, failure, strlen(failure));
        return;
    }
    if (held) {
        answer(worker, worker->held_answer, held);
    } else if (!failure && !worker->mover->serves) {
        answer(worker, ANSWER_DONE, "null");
    } else {
        g_autofree char *why =
            g_strconcat(failure ? failure : "the mover exited without an answer",
                        worker->last_line->len > 0 ? ": " : "", worker->last_line->str, NULL);
        answer(worker, ANSWER_FAILED, why);
    }
}

Worker *worker_new(Runner *runner, EntityId job, const Mover *mover, const Record *agent,
                   GError **error)
{
    static const KeeperListener LISTENER = {on_output, on_exited};
    g_autofree Worker *worker = g_new(Worker, 1);
    Keeper *keeper = keeper_start(runner, agent, &LISTENER, worker, error);
    if (!keeper)
        return NULL;
    // The next daemon must know of the keeper before it is given anything to run.
    journal_flush(runner->journal);
    *worker =
        (Worker){runner, job, mover, record_copy(agent), keeper, .last_line = g_string_new(NULL)};
    for (size_t i = 0; i < TAIL_LINES; i++)
        worker->tail[i] = g_string_new(NULL);
    return g_steal_pointer(&worker);
}

void worker_free(Worker *worker)
{
    worker_kill(worker);
    keeper_dismiss(worker->keeper);
    for (size_t i = 0; i < TAIL_LINES; i++)
        g_string_free(worker->tail[i], true);
    g_string_free(worker->last_line, true);
    g_free(worker->held_result);
    g_free(worker->agent);
    g_free(worker);
}

const Record *worker_agent(const Worker *worker)
{
    return worker->agent;
}

bool worker_is_usable(const Worker *worker)
{
    return keeper_is_usable(worker->keeper);
}

bool worker_has_stand_in(const Worker *worker)
{
    return keeper_is_unreached(worker->keeper) &&
           scheduler_has_sound_station(&worker->runner->scheduler);
}

bool worker_is_in_doubt(const Worker *worker)
{
    return !worker->has_refused && !keeper_is_unreached(worker->keeper);
}

int64_t worker_progress(const Worker *worker)
{
    return worker->progress;
}

static void begin_call(Worker *worker, Call call)
{
    log_tail(worker);
    worker->call = call;
    worker->is_being_killed = worker->has_refused = worker->last_line_is_error = false;
    worker->progress = 0;
    worker->logged = 0;
    g_string_truncate(worker->last_line, 0);
}

void worker_run(Worker *worker, const char *const *environment, Call call)
{
    begin_call(worker, call);
    keeper_run(worker->keeper, worker->mover->path, environment, false);
}

void worker_ask(Worker *worker, const char *request, Call call)
{
    begin_call(worker, call);
    if (!worker->is_serving)
        keeper_run(worker->keeper, worker->mover->path, NULL, true);
    worker->is_serving = true;
    keeper_input(worker->keeper, request);
}

void worker_kill(Worker *worker)
{
    if (!worker->call.answer || worker->is_being_killed)
        return;
    worker->is_being_killed = true;
    keeper_kill(worker->keeper);
}
