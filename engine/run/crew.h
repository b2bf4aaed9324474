// The workers of one mover in one run, and the steps that open and close its part of that run.
#pragma once

#include "engine/run/run.h"
#include "engine/run/worker.h"

enum {
    CLEAN_UP_SECONDS = 30
};

// A task that waits for the step begin.
typedef struct {
    const Record *agent;
    Done *done;
    void *data;
} CrewWaiter;

typedef struct Roll Roll;

struct Crew {
    Run *run;
    Mover *mover;
    GQueue idle;
    guint dismisser;

    // The step begin.
    Roll *roll;     // while the request is being written
    Worker *opener; // it stays until the run ends
    char *context;  // NULL until the step is done
    GHashTable *notes;
    GArray *waiting;
    CrewWaiter leaver; // the last to give up; it stays until the opener is gone
    uint32_t failures;
    GError *failure; // the latest

    // The step end.
    GHashTable *deferred; // by the object's name
    Record *last_agent;   // that staged something
    bool needs_slot;
    Party party;
    Ticket ticket;
    Worker *closer;
    uint32_t unreached; // agents that were tried for it in vain
    guint close_timer;
    bool is_publishing; // and not only cleaning up
    bool is_overdue;
};

// Takes over the mover.
Crew *crew_new(Run *run, Mover *mover);
void crew_free(Crew *crew);

Worker *crew_hire(Crew *crew, const Record *agent, GError **error);
// Keeps the worker for a moment, for the next task.
void crew_release(Crew *crew, Worker *worker);

// Calls back when tasks may run: at once, or after the step begin. Its agent may have to do that.
void crew_open(Crew *crew, CrewWaiter waiter);
// The waiter is called back with an error, as soon as nothing runs on its account.
void crew_stop_waiting(Crew *crew, const void *data);
// Adds what the step begin left for this object, or for the run if that is NULL.
void crew_add_context(const Crew *crew, const Record *object, GString *request);

// `task` is its JSON, and `result` that of its mover.
void crew_defer(Crew *crew, size_t position, const Record *agent, const char *task,
                const char *result);
// Call when no other task is left. Returns whether there are staged tasks still to be settled.
bool crew_close(Crew *crew);
void crew_stop(Crew *crew);
