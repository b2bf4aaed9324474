// One attempt at one task, from its admission until its movers are gone.
#include "engine/run/attempt.h"

#include "engine/base/text.h"
#include "engine/run/crew.h"
#include "engine/run/job_log.h"

typedef enum {
    STAGE_RECORDING, // its start is on the way to the disk
    STAGE_OPENING,   // it waits for the step begin
    STAGE_COPY,
    STAGE_PREPARE,
    STAGE_SHARE,
    STAGE_FINISH,
    STAGE_ABORT,
    STAGE_ENDED, // its end is on the way to the disk
} Stage;

struct Attempt {
    GList link; // among the run's
    Run *run;
    Crew *crew;
    size_t position;
    Order order;
    Task task;
    GPtrArray *workers; // one for each agent
    GString *agents;
    GString *json;

    Stage stage;
    unsigned unanswered;
    char *prepared;
    char *failure; // the first one
    bool is_cancelled;
    bool goes_elsewhere; // an agent could not be reached, so nothing was copied
    bool is_in_doubt;    // it failed, but its rows may have arrived
    guint timer;
};

static void ask(Attempt *attempt, Stage stage);

int64_t attempt_bytes(const Attempt *attempt)
{
    int64_t bytes = 0;
    const bool is_moving = attempt->stage == STAGE_COPY || attempt->stage == STAGE_SHARE;
    for (guint i = 0; is_moving && i < attempt->workers->len; i++)
        if (__builtin_add_overflow(bytes, worker_progress(attempt->workers->pdata[i]), &bytes))
            return INT64_MAX;
    return is_moving ? bytes : attempt->task.bytes;
}

void attempt_show(const Attempt *attempt, Task *tasks)
{
    Task *task = &tasks[attempt->position];
    if (attempt->stage == STAGE_RECORDING)
        return;
    task->bytes = attempt_bytes(attempt);
    task->streams = attempt->task.streams;
    memcpy(task->sessions, attempt->task.sessions, sizeof task->sessions);
}

static void note_failure(Attempt *attempt, const char *failure)
{
    if (!attempt->failure && !attempt->is_cancelled)
        attempt->failure = g_strdup(failure);
}

static void judge_failure(Attempt *attempt)
{
    Task *task = &attempt->task;
    const Run *run = attempt->run;
    const bool has_failed = attempt->failure != NULL;
    char *warning = attempt->is_in_doubt ? order_warning(&attempt->order, attempt->failure) : NULL;
    if (warning) {
        g_free(attempt->failure);
        attempt->failure = warning;
    }
    const int64_t other_agents =
        attempt->goes_elsewhere ? run->runner->scheduler.stations.length : 0;
    const bool retries = has_failed && !warning && !run->is_stopped &&
                         task->attempts <= run_job_number(run, SETTING_RETRIES) + other_agents;
    task->state = retries ? STATE_QUEUED : has_failed ? STATE_FAILED : STATE_CANCELLED;
    task->error = attempt->failure;
    if (task->error)
        job_log_say(run->runner->log, run->job, record_name(attempt->order.object), "%s: %s",
                    retries ? "failed, and will be tried again" : state_name(task->state),
                    task->error);
}

static void judge(Attempt *attempt, Answer answer)
{
    Task *task = &attempt->task;
    task->ended = g_get_real_time();
    if (answer != ANSWER_FAILED) {
        // A mover that tells no progress has moved the whole object.
        Settings object;
        settings_read(&object, attempt->order.object);
        task->bytes = task->bytes > 0 ? task->bytes : settings_number(&object, SETTING_SIZE);
        task->is_staged = answer == ANSWER_DEFERRED;
        task->state = task->is_staged ? STATE_RUNNING : STATE_COMPLETED;
    } else {
        judge_failure(attempt);
    }
}

static Ticket *ticket_of(const Attempt *attempt)
{
    return &attempt->run->tickets[attempt->position];
}

static void let_go(Attempt *attempt)
{
    for (guint i = 0; i < attempt->workers->len; i++)
        crew_release(attempt->crew, attempt->workers->pdata[i]);
    g_ptr_array_set_size(attempt->workers, 0);
    admission_release(attempt->run->runner, ticket_of(attempt));
}

static void on_end_recorded(void *data)
{
    Attempt *attempt = data;
    Run *run = attempt->run;
    Ticket *ticket = ticket_of(attempt);
    let_go(attempt);
    if (attempt->task.state == STATE_QUEUED && !run->is_stopped)
        scheduler_add(&run->runner->scheduler, ticket->line, ticket);

    g_queue_unlink(&run->attempts, &attempt->link);
    g_ptr_array_unref(attempt->workers);
    g_string_free(attempt->agents, true);
    g_string_free(attempt->json, true);
    g_free(attempt->prepared);
    g_free(attempt->failure);
    g_free(attempt);
    admission_dispatch(run->runner);
}

// A task that gets the slot does nothing until its own start is on the disk, after this end. So if
// the run has another to start, the two can share a sync.
static void end(Attempt *attempt, Answer answer)
{
    attempt->stage = STAGE_ENDED;
    g_clear_handle_id(&attempt->timer, g_source_remove);
    judge(attempt, answer);
    run_record(attempt->run, attempt->position, attempt->task, on_end_recorded, attempt);
    if (answer != ANSWER_FAILED && ticket_of(attempt)->line->tickets.length > 0) {
        let_go(attempt);
        admission_dispatch(attempt->run->runner);
    }
}

static void kill_workers(Attempt *attempt)
{
    for (guint i = 0; i < attempt->workers->len; i++)
        worker_kill(attempt->workers->pdata[i]);
}

static void interrupt(Attempt *attempt)
{
    if (attempt->stage == STAGE_OPENING)
        crew_stop_waiting(attempt->crew, attempt);
    else if (attempt->stage != STAGE_ABORT)
        kill_workers(attempt);
}

void attempt_cancel(Attempt *attempt)
{
    attempt->is_cancelled = true;
    interrupt(attempt);
}

static gboolean on_overdue(void *data)
{
    Attempt *attempt = data;
    attempt->timer = 0;
    const int64_t timeout = run_job_number(attempt->run, SETTING_TIMEOUT) * G_USEC_PER_SEC;
    g_autofree char *failure =
        g_strdup_printf("it timed out: the job's timeout is %s", text_duration(timeout).text);
    note_failure(attempt, failure);
    if (attempt->stage == STAGE_ABORT)
        kill_workers(attempt);
    else
        interrupt(attempt);
    return G_SOURCE_REMOVE;
}

static void set_timer(Attempt *attempt, int64_t seconds)
{
    g_clear_handle_id(&attempt->timer, g_source_remove);
    if (seconds > 0)
        attempt->timer = g_timeout_add((guint)seconds * 1000, on_overdue, attempt);
}

static void give_up(Attempt *attempt)
{
    if (!attempt->prepared || attempt->stage == STAGE_ABORT) {
        end(attempt, ANSWER_FAILED);
        return;
    }
    set_timer(attempt, CLEAN_UP_SECONDS);
    ask(attempt, STAGE_ABORT);
}

static void on_used(void *data, json_t *message)
{
    Attempt *attempt = data;
    const char *const keys[] = {"data_streams", "source_sessions", "target_sessions"};
    uint32_t *const numbers[] = {&attempt->task.streams, &attempt->task.sessions[SIDE_SOURCE],
                                 &attempt->task.sessions[SIDE_TARGET]};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const json_t *number = json_object_get(message, keys[i]);
        if (json_is_integer(number))
            *numbers[i] = (uint32_t)CLAMP(json_integer_value(number), 0, UINT32_MAX);
    }
}

static void on_answer(void *data, Worker *worker, Answer answer, const char *text)
{
    Attempt *attempt = data;
    const Stage stage = attempt->stage;
    const bool is_last_step = stage == STAGE_COPY || stage == STAGE_FINISH;
    if (answer == ANSWER_DEFERRED && !(is_last_step && attempt->crew->mover->steps & STEP_END)) {
        answer = ANSWER_FAILED;
        text = "the mover answered deferred where it may not";
    }
    if (answer == ANSWER_FAILED) {
        attempt->goes_elsewhere |= stage < STAGE_FINISH && worker_has_stand_in(worker);
        attempt->is_in_doubt |= is_last_step && worker_is_in_doubt(worker);
        note_failure(attempt, text);
        kill_workers(attempt);
    } else if (stage == STAGE_PREPARE) {
        attempt->prepared = g_strdup(text);
    }
    if (--attempt->unanswered > 0)
        return;

    attempt->task.bytes = attempt_bytes(attempt);
    if (answer == ANSWER_DEFERRED)
        crew_defer(attempt->crew, attempt->position, worker_agent(worker), attempt->json->str,
                   text);
    // An object that was copied is completed, even if a stop or the timeout came at that moment.
    if (is_last_step && answer != ANSWER_FAILED)
        end(attempt, answer);
    else if (attempt->failure || attempt->is_cancelled)
        give_up(attempt);
    else
        ask(attempt, stage == STAGE_PREPARE ? STAGE_SHARE : STAGE_FINISH);
}

// A keeper can be lost while it has nothing to do.
static bool renew_workers(Attempt *attempt, guint count, GError **error)
{
    for (guint i = 0; i < count; i++) {
        Worker *worker = attempt->workers->pdata[i];
        if (worker_is_usable(worker))
            continue;
        Worker *fresh = crew_hire(attempt->crew, worker_agent(worker), error);
        if (!fresh)
            return false;
        worker_free(worker);
        attempt->workers->pdata[i] = fresh;
    }
    return true;
}

static void ask_worker(Attempt *attempt, guint index)
{
    static const char *const STEPS[] = {
        [STAGE_COPY] = "copy",     [STAGE_PREPARE] = "prepare", [STAGE_SHARE] = "share",
        [STAGE_FINISH] = "finish", [STAGE_ABORT] = "abort",
    };
    Worker *worker = attempt->workers->pdata[index];
    Order order = attempt->order;
    order.agent = record_name(worker_agent(worker));
    const Call call = {record_name(order.object), "used", on_used, on_answer, attempt};
    if (!attempt->crew->mover->serves) {
        g_auto(GStrv) environment = order_environment(&order);
        worker_run(worker, (const char *const *)environment, call);
        return;
    }
    g_autoptr(GString) request = request_new(STEPS[attempt->stage]);
    order_append_json(&order, g_string_truncate(attempt->json, 0));
    request_add_json(request, "task", attempt->json->str);
    crew_add_context(attempt->crew, order.object, request);
    request_add_json(request, "prepared", attempt->prepared);
    if (attempt->stage == STAGE_SHARE)
        request_add_share(request, &order.plan, index);
    worker_ask(worker, g_string_append_c(request, '}')->str, call);
}

static void ask(Attempt *attempt, Stage stage)
{
    const guint count = stage == STAGE_SHARE ? attempt->workers->len : 1;
    attempt->stage = stage;
    attempt->unanswered = count;
    g_autoptr(GError) error = NULL;
    if (!renew_workers(attempt, count, &error)) {
        note_failure(attempt, error->message);
        give_up(attempt);
        return;
    }
    for (guint index = 0; index < count; index++)
        ask_worker(attempt, index);
}

static void on_opened(void *data, const GError *error)
{
    Attempt *attempt = data;
    if (error) {
        attempt->goes_elsewhere = error->code == EHOSTUNREACH;
        note_failure(attempt, error->message);
        end(attempt, ANSWER_FAILED);
    } else {
        ask(attempt, attempt->workers->len > 1 ? STAGE_PREPARE : STAGE_COPY);
    }
}

static void on_start_recorded(void *data)
{
    Attempt *attempt = data;
    if (attempt->failure || attempt->is_cancelled) {
        end(attempt, ANSWER_FAILED);
        return;
    }
    attempt->stage = STAGE_OPENING;
    set_timer(attempt, run_job_number(attempt->run, SETTING_TIMEOUT));
    crew_open(attempt->crew,
              (CrewWaiter){worker_agent(attempt->workers->pdata[0]), on_opened, attempt});
}

// Keepers start while the disk is busy with the start of the task.
static void hire_workers(Attempt *attempt, const GPtrArray *stations)
{
    for (guint i = 0; i < stations->len; i++) {
        const AgentStation *station = stations->pdata[i];
        const Entity *agent = site_get(attempt->run->runner->site, station->id);
        text_append(g_string_append(attempt->agents, i > 0 ? "," : ""), entity_name(agent));
        g_autoptr(GError) error = NULL;
        Worker *worker = crew_hire(attempt->crew, agent->record, &error);
        if (worker)
            g_ptr_array_add(attempt->workers, worker);
        else
            note_failure(attempt, error->message);
    }
}

void attempt_start(Ticket *ticket)
{
    Run *run = ticket_party(ticket)->owner;
    const size_t position = (size_t)(ticket - run->tickets);
    Attempt *attempt = g_new(Attempt, 1);
    *attempt = (Attempt){
        .link.data = attempt,
        .run = run,
        .position = position,
        .order = run_order(run, position),
        .workers = g_ptr_array_new(),
        .agents = g_string_new(NULL),
        .json = g_string_new(NULL),
    };
    Plan *plan = &attempt->order.plan;
    plan->agents = ticket->stations->len;
    attempt->crew = run->crews[plan->utility];
    g_queue_push_tail_link(&run->attempts, &attempt->link);
    hire_workers(attempt, ticket->stations);

    attempt->task = (Task){
        .state = STATE_RUNNING,
        .started = g_get_real_time(),
        .agents = attempt->agents->str,
        .attempts = run->tasks[position].attempts + 1,
        .streams = plan->streams,
        .sessions = {plan->sessions[SIDE_SOURCE], plan->sessions[SIDE_TARGET]},
    };
    run_record(run, position, attempt->task, on_start_recorded, attempt);
}
