// One mover on one agent, asked for one thing at a time. See dmfs-mover(7).
#pragma once

#include "engine/run/mover.h"

#include <jansson.h>

#define NO_REASON "the mover gave no reason"

enum {
    LONGEST_FAILURE = 2000 // in bytes; the rest of a mover's message is dropped
};

typedef struct Worker Worker;

typedef enum {
    ANSWER_DONE,
    ANSWER_DEFERRED,
    ANSWER_FAILED,
} Answer;

// Neither function is called from within a function below.
typedef struct {
    const char *label; // for the log
    // A line that is this word and a JSON object goes to `hear`.
    const char *word;
    void (*hear)(void *data, json_t *message);
    // `text` is the result as JSON, or the failure. The worker may be asked again, or freed.
    void (*answer)(void *data, Worker *worker, Answer answer, const char *text);
    void *data;
} Call;

// The mover must outlast it.
Worker *worker_new(Runner *runner, EntityId job, const Mover *mover, const Record *agent,
                   GError **error);
// A call that is under way is never answered, and its mover is ended.
void worker_free(Worker *worker);

const Record *worker_agent(const Worker *worker);
bool worker_is_usable(const Worker *worker);
// Whether its agent could not be reached, and there is another that may do better.
bool worker_has_stand_in(const Worker *worker);
// Whether the latest call failed with no word from a mover that may have done some of it.
bool worker_is_in_doubt(const Worker *worker);
// The bytes of the latest call.
int64_t worker_progress(const Worker *worker);

// For a plain mover, and for one that serves. The worker must be usable.
void worker_run(Worker *worker, const char *const *environment, Call call);
void worker_ask(Worker *worker, const char *request, Call call);
// Ends the call that is under way, if any. Its answer comes when all of its processes are gone.
void worker_kill(Worker *worker);
