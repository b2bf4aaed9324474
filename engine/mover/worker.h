// A keeper and the mover that it runs, asked for one thing at a time. See dmfs-mover(7).
#pragma once

#include "engine/agent/link.h"
#include "engine/mover/mover.h"
#include "engine/mover/request.h"
#include "engine/store/job_log.h"

typedef struct Worker Worker;

typedef enum {
    ANSWER_DONE,
    ANSWER_DEFERRED,
    ANSWER_FAILED,
} AnswerKind;

typedef struct {
    AnswerKind kind;
    json_t *result;      // unless it failed
    const char *failure; // if it did; one printable line
    bool is_in_doubt;    // the mover may have done some of it, and has not said otherwise
    bool is_unreached;   // its agent; from a step, only if another may do better
    bool is_astray;      // the mover may still run
    int64_t elapsed;     // microseconds, from when its keeper was there
    bool is_overdue;     // only from a step
    bool is_unasked;     // likewise: the step failed before the request was sent
} Answer;

// A line for dmfs: the word and a JSON object, or the word and any text. One of the two functions
// is given. `hear_text` returns false to leave the line to the log.
typedef struct {
    const char *word;
    void (*hear_json)(void *data, json_t *message);
    bool (*hear_text)(void *data, const char *text);
} Hearing;

typedef struct {
    Request request;
    const char *label;       // for the log
    const Hearing *hearings; // up to one without a word; may be NULL
    void *data;              // for those
} StepCall;

// It is never called from within a function of this part.
typedef void Answered(void *data, const Answer *answer);

// What the mover has said of the latest request so far.
typedef struct {
    int64_t bytes, rows; // negative for no word
    char *waits_for;
    int64_t worked, waited; // microseconds, from when its keeper was there
} MoverProgress;

Worker *worker_new(Links *links, JobLog *log, const Record *agent, GError **error);
// A request that is under way is never answered, and its mover is ended. `gone` is called once
// all of its processes are.
void worker_close(Worker *worker, Callback *gone, void *data);

const Record *worker_agent(const Worker *worker);
bool worker_is_usable(const Worker *worker);
// Whether a mover is alive in it, which serves only the one who started it.
bool worker_is_serving(const Worker *worker);
MoverProgress worker_progress(const Worker *worker);

// As link_set_claim.
void worker_set_claim(Worker *worker, json_t *claim);
// The worker must be usable. In `answered` it may be asked again, or closed.
void worker_ask(Worker *worker, const Mover *mover, EntityId job, const StepCall *call,
                Answered *answered, void *data);
// Ends the request that is under way, if any. Its answer comes when all its processes are gone.
void worker_kill(Worker *worker);

// A mover's message as a line that is safe to show, and not too long. `text` may be NULL.
char *worker_printable(const char *text);
