// The one way to call a mover: a request, with its worker, its time limit and its failover.
#include "engine/mover/step.h"

#include "engine/agent/launcher.h"
#include "engine/mover/strays.h"

static Slots *slots_of(const Step *step)
{
    return step->caller->workers->slots;
}

static void on_overdue(void *data)
{
    Step *step = data;
    step->is_overdue = true;
    step_cancel(step);
}

static void start_timer(Step *step)
{
    if (step->seconds > 0)
        timer_set(&step->timer, step->seconds * 1000, on_overdue, step);
}

static void join_line(Step *step)
{
    // Somebody waits for a clean-up, so its time in the line counts too.
    if (step->ticket.demand.is_clean_up)
        start_timer(step);
    step->phase = STEP_QUEUED;
    scheduler_add(&slots_of(step)->scheduler, &step->line, &step->ticket);
}

// Between calls a mover holds no slot, but one that serves may keep its sessions.
static void update_claim(Step *step)
{
    if (!step->worker || launcher_of(step->agent) == LAUNCHER_LOCAL)
        return;
    const bool is_asked = step->phase == STEP_ASKED;
    worker_set_claim(step->worker,
                     is_asked || worker_is_serving(step->worker)
                         ? stray_claim(step->caller, step->agent, is_asked ? step->admission : NULL,
                                       step->sessions)
                         : NULL);
}

static void on_answered(void *data, const Answer *given)
{
    Step *step = data;
    Slots *slots = slots_of(step);
    Answer answer = *given;
    if (answer.is_unreached)
        slots_suspect(slots, record_name(step->agent));
    answer.is_unreached = answer.is_unreached && scheduler_has_sound_agent(&slots->scheduler);
    answer.is_overdue = step->is_overdue;
    timer_clear(&step->timer);
    step->phase = STEP_IDLE;
    update_claim(step);

    const bool was_admitted = step->ticket.state == TICKET_ADMITTED;
    if (was_admitted) {
        step_release(step);
        slots_release(slots, &step->ticket);
    }
    if (was_admitted && answer.is_unreached && !step->is_cancelled &&
        ++step->unreached < slots->scheduler.agents.length) {
        job_log_say(step->caller->workers->log, step->caller->job, step->call.label,
                    "failed, and will be tried again: %s", answer.failure);
        join_line(step);
    } else {
        request_clear(&step->call.request);
        step->answered(step->call.data, &answer);
    }
    // One that has left its line keeps nothing from those behind it any more.
    if (was_admitted || answer.is_unasked)
        slots_dispatch(slots);
}

static void on_failure_due(void *data)
{
    Step *step = data;
    g_autoptr(GError) error = g_steal_pointer(&step->error);
    on_answered(step, &(Answer){ANSWER_FAILED, .failure = error->message, .is_unasked = true});
}

// Its `error` is set.
static void fail_unasked(Step *step)
{
    step->phase = STEP_FAILING;
    timer_set(&step->timer, 0, on_failure_due, step);
}

void step_cancel(Step *step)
{
    step->is_cancelled = true;
    if (step->phase == STEP_ASKED)
        worker_kill(step->worker);
    if (step->phase == STEP_QUEUED)
        slots_release(slots_of(step), &step->ticket);
    else if (step->phase == STEP_WAITING)
        workers_stop_waiting(&step->room);
    else
        return;
    error_set(&step->error, ECANCELED, "the mover was not asked");
    fail_unasked(step);
}

// A keeper can be lost while it has nothing to do.
static bool hire(Step *step, GError **error)
{
    if (step->worker && !worker_is_usable(step->worker))
        workers_release(step->caller, g_steal_pointer(&step->worker), step->sessions);
    if (!step->worker)
        step->worker = workers_hire(step->caller, step->agent, step->sessions, error);
    return step->worker != NULL;
}

static void send_request(void *data)
{
    Step *step = data;
    if (!hire(step, &step->error)) {
        fail_unasked(step);
        return;
    }
    step->phase = STEP_ASKED;
    update_claim(step);
    worker_ask(step->worker, step->caller->mover, step->caller->job, &step->call, on_answered,
               step);
}

static void send_when_there_is_room(Step *step)
{
    step->phase = STEP_WAITING;
    step->room = (RoomWaiter){.caller = step->caller, .go_on = send_request, .data = step};
    if (workers_make_room(&step->room))
        send_request(step);
}

void step_place(Step *step, const Ticket *admission, const Record *agent, const uint32_t *sessions)
{
    step->admission = admission;
    step->agent = record_copy(agent);
    memmove(step->sessions, sessions, sizeof step->sessions);
    // A failure comes again when it is asked.
    hire(step, NULL);
}

static void take_call(Step *step, StepCall call, int64_t seconds, Answered *answered)
{
    step->call = call;
    step->seconds = seconds;
    step->answered = answered;
    step->is_cancelled = step->is_overdue = false;
}

void step_ask(Step *step, StepCall call, int64_t seconds, Answered *answered)
{
    take_call(step, call, seconds, answered);
    start_timer(step);
    send_when_there_is_room(step);
}

void step_release(Step *step)
{
    if (step->worker)
        workers_release(step->caller, g_steal_pointer(&step->worker), step->sessions);
    g_clear_pointer(&step->agent, g_free);
}

static void admit(Ticket *ticket)
{
    Step *step = ticket->line->owner;
    const Entity *agent =
        ticket->agents ? slots_ticket_agent(ticket, 0) : slots_nearest_agent(slots_of(step));
    if (!agent) {
        error_set(&step->error, EINVAL, "no agent is online");
        fail_unasked(step);
        return;
    }
    step_place(step, ticket, agent->record, step->sessions);
    if (!ticket->demand.is_clean_up)
        start_timer(step);
    send_when_there_is_room(step);
}

static Claimant describe(const Ticket *ticket)
{
    const Step *step = ticket->line->owner;
    return (Claimant){step->since,
                      .job = entity_name(site_get(slots_of(step)->site, step->caller->job)),
                      .object = step->claimant};
}

void step_queue(Step *step, Demand demand, Priority priority, const char *claimant, StepCall call,
                int64_t seconds, Answered *answered)
{
    static const LineOps OPS = {admit, describe};
    take_call(step, call, seconds, answered);
    FOR_EACH_SIDE (side) {
        step->sessions[side] = demand.sessions[side];
        SitePool *pool = slots_pool(slots_of(step), step->caller->systems[side]);
        demand.pools[side] = pool ? &pool->pool : NULL;
    }
    // The scheduler knows a ticket with only one system by its target.
    if (demand.sessions[SIDE_TARGET] == 0)
        demand = (Demand){.pools[SIDE_TARGET] = demand.pools[SIDE_SOURCE],
                          .sessions[SIDE_TARGET] = demand.sessions[SIDE_SOURCE]};
    step->line = (Line){&OPS, step, .priority = priority};
    step->ticket = (Ticket){.demand = demand};
    step->claimant = claimant;
    step->since = clock_now();
    step->unreached = 0;
    join_line(step);
    slots_dispatch(slots_of(step));
}

void step_set_priority(Step *step, Priority priority)
{
    scheduler_set_priority(&slots_of(step)->scheduler, &step->line, priority);
}

MoverProgress step_progress(const Step *step)
{
    const bool has_news = step->worker && (step->phase == STEP_ASKED || step->phase == STEP_IDLE);
    return has_news ? worker_progress(step->worker) : (MoverProgress){.bytes = -1, .rows = -1};
}
