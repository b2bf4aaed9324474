// The step begin: asked once for a run's mover, under the admission of the tasks that wait for it.
#pragma once

#include "engine/run/run.h"

// A task that waits for it.
typedef struct {
    GList link;
    const Record *agent; // which may have to take the step
    Answered *answered;
    void *data;
    bool is_stopped; // by a person, which says nothing against the step
} BeginWaiter;

Begin *begin_new(RunMover *mover);
void begin_free(Begin *begin);

// Whether the mover's tasks may run. If not, the waiter is told later how the step went.
bool begin_await(Begin *begin, BeginWaiter *waiter);
// The waiter is told of a failure as soon as nothing runs on its account.
void begin_stop_waiting(Begin *begin, BeginWaiter *waiter);

// For how long it has been under way; INT64_MAX once it is done.
int64_t begin_elapsed(const Begin *begin);
// One task's part of the time that it took.
int64_t begin_time_each(const Begin *begin);
// What a task that awaits the step waits for: what its mover names, or else the step itself.
const char *begin_waits_for(const Begin *begin);

// Adds what the step left for the run.
void begin_add_context(const Begin *begin, json_t *request);
// What it left for this object, as JSON text, or NULL.
const char *begin_note(const Begin *begin, const Record *object);
