// The one way to call a mover: a request, with its worker, its time limit and its failover.
#pragma once

#include "engine/mover/workers.h"

enum {
    CLEAN_UP_SECONDS = 30 // for a step that only clears up or finds out
};

// It starts zeroed but for its caller, and takes one call after another.
typedef struct {
    const Caller *caller;
    enum {
        STEP_IDLE,
        STEP_QUEUED,  // for its own admission
        STEP_WAITING, // for idle movers to give up their sessions
        STEP_ASKED,
        STEP_FAILING, // without having been asked
    } phase;
    StepCall call;
    Answered *answered;
    int64_t seconds;
    Record *agent;
    const Ticket *admission; // or NULL
    uint32_t sessions[SIDE_COUNT];
    Worker *worker;
    RoomWaiter room;
    Timer timer;
    GError *error;
    bool is_cancelled, is_overdue;

    // Only if it needs an admission of its own.
    Line line;
    Ticket ticket;
    const char *claimant;
    int64_t since;
    uint32_t unreached; // agents that were tried in vain
} Step;

// For steps under another's admission: gives the agent, and the sessions that the mover may open.
// The ticket is NULL if those are a Hold's.
// The keeper starts now, and all calls go to one process for as long as that lives.
void step_place(Step *step, const Ticket *admission, const Record *agent, const uint32_t *sessions);
// `answered` gets the call's data, exactly once, and may free the step. 0 seconds is no limit.
void step_ask(Step *step, StepCall call, int64_t seconds, Answered *answered);
// Gives up the worker. Not while a call is under way.
void step_release(Step *step);

// For any other: waits to be admitted, asks, goes to another agent if one cannot be reached, and
// releases all before it answers. The demand's pools are the caller's; if it has no agents, the
// step goes to the nearest. `claimant` stands for it in `holders` and `queue`.
void step_queue(Step *step, Demand demand, Priority priority, const char *claimant, StepCall call,
                int64_t seconds, Answered *answered);
void step_set_priority(Step *step, Priority priority);

// Ends the call, if there is one. Its answer comes when all of its processes are gone.
void step_cancel(Step *step);

static inline bool step_is_busy(const Step *step)
{
    return step->phase != STEP_IDLE;
}

// Of the call under way, or of the one that is being answered.
MoverProgress step_progress(const Step *step);
