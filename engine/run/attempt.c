// One attempt at one task, from its admission until its movers are gone.
#include "engine/run/attempt.h"

#include "engine/base/queue.h"
#include "engine/base/text.h"
#include "engine/run/begin.h"
#include "engine/run/inquiry.h"
#include "engine/run/measure.h"
#include "engine/run/memory.h"
#include "engine/run/publish.h"

typedef enum {
    ATTEMPT_RECORDING, // its start is on the way to the disk
    ATTEMPT_BEGINNING, // it waits for the step begin
    ATTEMPT_COPY,
    ATTEMPT_PREPARE,
    ATTEMPT_SHARE,
    ATTEMPT_FINISH,
    ATTEMPT_ABORT,
    ATTEMPT_ENDED, // its end is on the way to the disk
} AttemptPhase;

// The part of one agent.
typedef struct {
    Attempt *attempt;
    Step step;
} AgentPart;

struct Attempt {
    GList link; // among the run's
    Run *run;
    RunMover *mover;
    size_t position;
    TaskPlan plan;
    Task task; // its text is in `strings`
    GStringChunk *strings;
    Measurement measurement;
    int64_t waited;   // for the step begin, and for what its mover has named
    AgentPart *parts; // one for each of the plan's agents

    AttemptPhase phase;
    BeginWaiter waiter;
    int64_t beginning; // since when it has waited for that step
    Timer timeout;
    uint32_t unanswered;
    json_t *prepared;
    const char *advice; // of a mover that has called the table unsafe
    const char *memory; // that its mover has given, or NULL
    bool has_progress;  // its mover has told it
    bool is_cancelled;
    bool is_unreached; // an agent was, so nothing was copied
    enum {
        RETRY_ANY,
        RETRY_NOT_TASK,
        RETRY_NOT_RUN
    } retry;
};

static void ask(Attempt *attempt, AttemptPhase phase);

static bool is_last_step(const Attempt *attempt)
{
    return attempt->phase == ATTEMPT_COPY || attempt->phase == ATTEMPT_FINISH;
}

static uint32_t asked_parts(const Attempt *attempt)
{
    return attempt->phase == ATTEMPT_SHARE ? attempt->plan.plan.agents : 1;
}

bool attempt_progress(const Attempt *attempt, AttemptProgress *progress)
{
    const Task *task = &attempt->task;
    *progress =
        (AttemptProgress){attempt->position,
                          task->bytes,
                          task->rows,
                          attempt->measurement.times.work,
                          attempt->waited,
                          task->streams,
                          .sessions = {task->sessions[SIDE_SOURCE], task->sessions[SIDE_TARGET]}};
    if (attempt->phase == ATTEMPT_BEGINNING)
        progress->waits_for = begin_waits_for(attempt->mover->begin);
    if (attempt->phase < ATTEMPT_COPY || attempt->phase > ATTEMPT_FINISH)
        return attempt->phase != ATTEMPT_RECORDING;

    MoverProgress all = {.rows = -1};
    for (uint32_t i = 0; i < asked_parts(attempt); i++) {
        const MoverProgress own = step_progress(&attempt->parts[i].step);
        all.bytes = capped_sum(all.bytes, MAX(own.bytes, 0));
        all.rows = own.rows < 0 ? all.rows : capped_sum(MAX(all.rows, 0), own.rows);
        all.worked = MAX(all.worked, own.worked);
        all.waited = MAX(all.waited, own.waited);
        progress->waits_for = own.waits_for ? own.waits_for : progress->waits_for;
    }
    if (attempt->phase == ATTEMPT_COPY || attempt->phase == ATTEMPT_SHARE)
        progress->bytes = all.bytes;
    progress->worked += all.worked;
    progress->waited += all.waited;
    progress->rows = all.rows < 0 ? progress->rows : all.rows;
    return true;
}

static const char *keep(Attempt *attempt, const char *text)
{
    return g_string_chunk_insert_const(attempt->strings, text);
}

// Only the first counts, and none that a stop has caused.
static void note_failure(Attempt *attempt, const char *failure)
{
    if (!attempt->task.error && !attempt->is_cancelled)
        attempt->task.error = keep(attempt, failure);
}

static void let_go(Attempt *attempt)
{
    for (uint32_t i = 0; i < attempt->plan.plan.agents; i++)
        step_release(&attempt->parts[i].step);
    slots_release(attempt->run->runs->slots, &attempt->run->tickets[attempt->position]);
    slots_dispatch(attempt->run->runs->slots);
}

static void on_end_recorded(void *data)
{
    g_autofree Attempt *attempt = data;
    g_queue_unlink(&attempt->run->attempts, &attempt->link);
    let_go(attempt);
    g_string_chunk_free(attempt->strings);
    json_decref(attempt->prepared);
    g_free(attempt->parts);
}

static void stop_clock(Attempt *attempt)
{
    attempt->phase = ATTEMPT_ENDED;
    attempt->task.ended = clock_now();
    timer_clear(&attempt->timeout);
}

static void fail(Attempt *attempt)
{
    Run *run = attempt->run;
    Task *task = &attempt->task;
    stop_clock(attempt);
    Setback setback = run_setback(run, attempt->position);
    setback.is_stopped = !task->error;
    setback.is_unreached = attempt->is_unreached;
    setback.may_retry = setback.may_retry && attempt->retry == RETRY_ANY && !attempt->is_cancelled;
    task->failures += !attempt->is_unreached;
    g_autofree char *advised =
        g_strjoin("; ", task->error ? task->error : "it was stopped", attempt->advice, NULL);
    if (attempt->advice) {
        task->doubt = DOUBT_TABLE;
        task->error = keep(attempt, advised);
    }
    inquiry_judge(attempt->mover, attempt->position, *task, setback, on_end_recorded, attempt);
    if (attempt->retry == RETRY_NOT_RUN && !setback.is_stopped)
        run_halt(run, task->error);
}

static void count_others(Attempt *attempt)
{
    const uint32_t others = attempt->run->pools[SIDE_TARGET]->pool.running - 1;
    attempt->measurement.beside = MAX(attempt->measurement.beside, others);
}

static void succeed(Attempt *attempt, const Answer *answer)
{
    Run *run = attempt->run;
    Task *task = &attempt->task;
    stop_clock(attempt);
    // A mover that tells no progress has moved the whole object.
    task->bytes = attempt->has_progress ? task->bytes : MAX(attempt->plan.plan.size, 0);
    Times *times = &attempt->measurement.times;
    times->lead = MAX(task->ended - task->started - times->work - attempt->waited, 0);
    times->begin = begin_time_each(attempt->mover->begin);
    count_others(attempt);
    if (answer->kind == ANSWER_DEFERRED) {
        publication_add(attempt->mover->publication, attempt->position, &attempt->measurement,
                        attempt->memory,
                        request_task(&attempt->plan, record_name(attempt->parts[0].step.agent)),
                        answer->result);
        task_take(task, TASK_IS_DEFERRED);
        run_record(run, attempt->position, *task, on_end_recorded, attempt);
    } else {
        measure_task(attempt->mover, attempt->position, task, attempt->measurement);
        memory_keep(attempt->mover, attempt->position, attempt->memory);
        run_record_success(run, attempt->position, *task, on_end_recorded, attempt);
    }
    // A task that gets the slot does nothing until its own start is on the disk, after this end. So
    // if the run has another to start, the two can share a sync.
    if (run->tickets[attempt->position].line->tickets.length > 0)
        let_go(attempt);
}

static void interrupt(Attempt *attempt)
{
    if (attempt->phase == ATTEMPT_BEGINNING)
        begin_stop_waiting(attempt->mover->begin, &attempt->waiter);
    for (uint32_t i = 0; attempt->phase != ATTEMPT_ABORT && i < attempt->plan.plan.agents; i++)
        step_cancel(&attempt->parts[i].step);
}

void attempts_cancel(Run *run, size_t position)
{
    FOR_EACH_LINK (link, &run->attempts) {
        Attempt *attempt = link->data;
        if (position != EVERY_TASK && position != attempt->position)
            continue;
        attempt->is_cancelled = attempt->waiter.is_stopped = true;
        interrupt(attempt);
    }
}

static void on_overdue(void *data)
{
    Attempt *attempt = data;
    const int64_t timeout = run_job_number(attempt->run, SETTING_TIMEOUT) * G_USEC_PER_SEC;
    AttemptProgress progress;
    attempt_progress(attempt, &progress);
    g_autofree char *failure =
        g_strdup_printf("it timed out: the job's timeout is %s%s%s", text_duration(timeout).text,
                        progress.waits_for ? ", and it waited for " : "",
                        progress.waits_for ? progress.waits_for : "");
    note_failure(attempt, failure);
    interrupt(attempt);
}

static void hear_used(void *part, json_t *message)
{
    Task *task = &((AgentPart *)part)->attempt->task;
    const char *const keys[] = {"data_streams", "source_sessions", "target_sessions"};
    uint32_t *const numbers[] = {&task->streams, &task->sessions[SIDE_SOURCE],
                                 &task->sessions[SIDE_TARGET]};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const json_t *number = json_object_get(message, keys[i]);
        if (json_is_integer(number))
            *numbers[i] = (uint32_t)CLAMP(json_integer_value(number), 0, UINT32_MAX);
    }
}

// What the next daemon needs to know if this one dies now.
static void jot(Attempt *attempt)
{
    Task task = attempt->task;
    task.error = attempt->advice;
    task.doubt = attempt->advice ? DOUBT_TABLE : DOUBT_NONE;
    run_jot(attempt->run, attempt->position, task);
}

static void hear_receipt(void *part, json_t *message)
{
    Attempt *attempt = ((AgentPart *)part)->attempt;
    g_autofree char *receipt = json_dumps(json_object_get(message, "receipt"), JSON_ENCODE_ANY);
    if (!receipt || !is_last_step(attempt))
        return;
    attempt->task.receipt = keep(attempt, receipt);
    jot(attempt);
}

static bool hear_unsafe(void *part, const char *text)
{
    Attempt *attempt = ((AgentPart *)part)->attempt;
    g_autofree char *advice = worker_printable(text);
    attempt->advice = keep(attempt, advice);
    jot(attempt);
    return true;
}

static bool hear_checksum(void *part, const char *text)
{
    Attempt *attempt = ((AgentPart *)part)->attempt;
    g_autofree char *checksum = worker_printable(text);
    if (!*text || strchr(text, ' '))
        return false;
    attempt->task.checksum = keep(attempt, checksum);
    return true;
}

static void hear_memory(void *part, json_t *message)
{
    Attempt *attempt = ((AgentPart *)part)->attempt;
    g_autofree char *memory = memory_text(message);
    attempt->memory = memory ? keep(attempt, memory) : NULL;
}

static bool hear_no_retry(void *part, const char *text)
{
    Attempt *attempt = ((AgentPart *)part)->attempt;
    if (!g_str_equal(text, "task") && !g_str_equal(text, "run"))
        return false;
    attempt->retry = g_str_equal(text, "run") ? RETRY_NOT_RUN : MAX(attempt->retry, RETRY_NOT_TASK);
    return true;
}

static void go_on(Attempt *attempt, const Answer *answer)
{
    AttemptProgress progress;
    attempt_progress(attempt, &progress);
    attempt->task.bytes = progress.bytes;
    attempt->task.rows = progress.rows;
    attempt->measurement.times.work = progress.worked;
    attempt->waited = progress.waited;
    // An object that was copied is completed, even if a stop or the timeout came at that moment.
    if (is_last_step(attempt) && answer->kind != ANSWER_FAILED)
        succeed(attempt, answer);
    else if (!attempt->task.error && !attempt->is_cancelled)
        ask(attempt, attempt->phase == ATTEMPT_PREPARE ? ATTEMPT_SHARE : ATTEMPT_FINISH);
    else if (attempt->prepared && attempt->phase != ATTEMPT_ABORT)
        ask(attempt, ATTEMPT_ABORT);
    else
        fail(attempt);
}

static void on_answered(void *part, const Answer *given)
{
    Attempt *attempt = ((AgentPart *)part)->attempt;
    Answer answer = *given;
    if (attempt->phase == ATTEMPT_COPY || attempt->phase == ATTEMPT_SHARE)
        attempt->has_progress |= step_progress(&((AgentPart *)part)->step).bytes >= 0;
    if (answer.kind == ANSWER_DEFERRED &&
        !(is_last_step(attempt) && attempt->mover->caller.mover->abilities & CAN_END))
        answer = (Answer){ANSWER_FAILED, .failure = "the mover answered deferred where it may not",
                          .is_in_doubt = true};
    if (answer.kind == ANSWER_FAILED) {
        attempt->is_unreached |= attempt->phase < ATTEMPT_FINISH && answer.is_unreached;
        // It could write after the next attempt has completed.
        if (answer.is_astray)
            attempt->retry = MAX(attempt->retry, RETRY_NOT_TASK);
        if (is_last_step(attempt) && answer.is_in_doubt)
            attempt->task.doubt = DOUBT_ROWS;
        note_failure(attempt, answer.failure);
        interrupt(attempt);
    } else if (attempt->phase == ATTEMPT_PREPARE) {
        attempt->prepared = json_incref(answer.result);
    }
    if (--attempt->unanswered == 0)
        go_on(attempt, &answer);
}

static Request write_request(const Attempt *attempt, uint32_t index)
{
    static const char *const STEPS[] = {
        [ATTEMPT_COPY] = "copy",     [ATTEMPT_PREPARE] = "prepare", [ATTEMPT_SHARE] = "share",
        [ATTEMPT_FINISH] = "finish", [ATTEMPT_ABORT] = "abort",
    };
    const char *agent = record_name(attempt->parts[index].step.agent);
    if (!attempt->mover->caller.mover->serves)
        return request_for_plain_mover(&attempt->plan, agent);
    json_t *request = request_new(STEPS[attempt->phase]);
    json_object_set_new(request, "task", request_task(&attempt->plan, agent));
    begin_add_context(attempt->mover->begin, request);
    if (attempt->prepared)
        json_object_set(request, "prepared", attempt->prepared);
    if (attempt->phase == ATTEMPT_SHARE)
        json_object_set_new(request, "share", request_share(&attempt->plan.plan, index));
    return (Request){.line = request_write_with_note(
                         request, begin_note(attempt->mover->begin, attempt->plan.object))};
}

static void ask(Attempt *attempt, AttemptPhase phase)
{
    static const Hearing HEARINGS[] = {
        {"used", .hear_json = hear_used},
        {"receipt", .hear_json = hear_receipt},
        {"memory", .hear_json = hear_memory},
        {"checksum", .hear_text = hear_checksum},
        {"no-retry", .hear_text = hear_no_retry},
        {"unsafe-to-repeat", .hear_text = hear_unsafe},
        {NULL, NULL, NULL},
    };
    attempt->phase = phase;
    attempt->unanswered = asked_parts(attempt);
    for (uint32_t index = 0; index < asked_parts(attempt); index++) {
        AgentPart *part = &attempt->parts[index];
        step_ask(&part->step,
                 (StepCall){write_request(attempt, index), record_name(attempt->plan.object),
                            HEARINGS, part},
                 phase == ATTEMPT_ABORT ? CLEAN_UP_SECONDS : 0, on_answered);
    }
}

static void on_begun(void *data, const Answer *answer)
{
    Attempt *attempt = data;
    if (answer->kind != ANSWER_FAILED) {
        attempt->waited = clock_now() - attempt->beginning;
        attempt->plan.memory =
            g_hash_table_lookup(memory_recall(attempt->mover), record_name(attempt->plan.object));
        count_others(attempt);
        ask(attempt, attempt->plan.plan.agents > 1 ? ATTEMPT_PREPARE : ATTEMPT_COPY);
        return;
    }
    attempt->is_unreached = answer->is_unreached;
    note_failure(attempt, answer->failure);
    fail(attempt);
}

static void on_start_recorded(void *data)
{
    Attempt *attempt = data;
    if (attempt->is_cancelled) {
        fail(attempt);
        return;
    }
    const int64_t timeout = run_job_number(attempt->run, SETTING_TIMEOUT);
    if (timeout > 0)
        timer_set(&attempt->timeout, timeout * 1000, on_overdue, attempt);
    attempt->phase = ATTEMPT_BEGINNING;
    attempt->beginning = clock_now();
    attempt->waiter =
        (BeginWaiter){.agent = attempt->parts[0].step.agent, .answered = on_begun, .data = attempt};
    if (begin_await(attempt->mover->begin, &attempt->waiter))
        on_begun(attempt, &(Answer){.kind = ANSWER_DONE});
}

// Keepers start while the disk is busy with the start of the task. Returns the agents' names.
static const char *place_parts(Attempt *attempt, const Ticket *ticket)
{
    const Plan *plan = &attempt->plan.plan;
    g_autoptr(GString) names = g_string_new(NULL);
    attempt->parts = g_new(AgentPart, plan->agents);
    for (uint32_t i = 0; i < plan->agents; i++) {
        const Entity *agent = slots_ticket_agent(ticket, i);
        attempt->parts[i] = (AgentPart){attempt, .step.caller = &attempt->mover->caller};
        step_place(&attempt->parts[i].step, ticket, agent->record, plan_share(plan, i).sessions);
        text_append(g_string_append(names, i > 0 ? "," : ""), entity_name(agent));
    }
    return keep(attempt, names->str);
}

void attempt_start(Ticket *ticket)
{
    Run *run = ticket->line->owner;
    const size_t position = (size_t)(ticket - run->tickets);
    Attempt *attempt = g_new(Attempt, 1);
    *attempt = (Attempt){{.data = attempt},
                         run,
                         .position = position,
                         .plan = run_task_plan(run, position),
                         .strings = g_string_chunk_new(128)};
    Plan *plan = &attempt->plan.plan;
    attempt->measurement = (Measurement){.size = plan->size,
                                         .mode = run_task_mode(run, position),
                                         .size_class = plan->size_class,
                                         .planned_streams = plan->streams};
    plan_fit(plan, ticket->sessions, ticket->agents->len);
    attempt->mover = run_mover(run, plan->utility);
    g_queue_push_tail_link(&run->attempts, &attempt->link);

    const Task *before = &run->tasks[position];
    attempt->task = (Task){
        .phase = before->phase,
        .started = clock_now(),
        .rows = -1,
        .agents = place_parts(attempt, ticket),
        .attempts = before->attempts + 1,
        .failures = before->failures,
        .has_earlier_rows = before->has_earlier_rows,
        .streams = plan->streams,
        .sessions = {plan->sessions[SIDE_SOURCE], plan->sessions[SIDE_TARGET]},
    };
    task_take(&attempt->task, TASK_IS_ADMITTED);
    job_log_say(run->runs->log, run->job, record_name(attempt->plan.object), "started on %s",
                attempt->task.agents);
    run_record(run, position, attempt->task, on_start_recorded, attempt);
}
