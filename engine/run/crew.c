// The workers of one mover in one run, and the step begin.
#include "engine/run/crew.h"

#include "engine/base/background.h"
#include "engine/base/queue.h"
#include "engine/base/text.h"
#include "engine/model/name.h"
#include "engine/run/launcher.h"

enum {
    IDLE_MS = 1000,
    // Besides the job's retries. Each request lists every object, and a wrong password that is
    // tried for each of them locks its account.
    BEGIN_TRIES = 3,
};

// The request begin, which lists every object. It is written off the loop, from a snapshot.
struct Roll {
    Crew *crew; // only for the loop; NULL once the crew is gone
    Frozen *frozen;
    bool *is_listed;    // by position
    unsigned utilities; // the crew's, of UTILITY_BIT
    GString *request;
};

Crew *crew_new(Run *run, Mover *mover)
{
    Crew *crew = g_new(Crew, 1);
    *crew = (Crew){
        .run = run,
        .mover = mover,
        .notes = g_hash_table_new_full(name_hash, g_str_equal, g_free, free),
        .waiting = g_array_new(false, false, sizeof(CrewWaiter)),
        .deferred = g_hash_table_new_full(name_hash, g_str_equal, NULL, g_free),
    };
    return crew;
}

static gboolean dismiss_idle(void *data)
{
    Crew *crew = data;
    crew->dismisser = 0;
    g_queue_clear_full(&crew->idle, (GDestroyNotify)worker_free);
    return G_SOURCE_REMOVE;
}

void crew_free(Crew *crew)
{
    if (crew->roll)
        crew->roll->crew = NULL;
    g_clear_handle_id(&crew->dismisser, g_source_remove);
    dismiss_idle(crew);
    g_clear_pointer(&crew->opener, worker_free);
    g_free(crew->context);
    g_hash_table_unref(crew->notes);
    g_array_unref(crew->waiting);
    g_clear_error(&crew->failure);
    g_hash_table_unref(crew->deferred);
    g_free(crew->last_agent);
    mover_free(crew->mover);
    g_free(crew);
}

Worker *crew_hire(Crew *crew, const Record *agent, GError **error)
{
    FOR_EACH_LINK (link, &crew->idle) {
        Worker *worker = link->data;
        if (worker_is_usable(worker) && record_equal(worker_agent(worker), agent)) {
            g_queue_delete_link(&crew->idle, link);
            return worker;
        }
    }
    return worker_new(crew->run->runner, crew->run->job, crew->mover, agent, error);
}

void crew_release(Crew *crew, Worker *worker)
{
    g_queue_push_head(&crew->idle, worker);
    // A mover that stays alive may keep sessions open, which nobody counts while it is idle.
    bool must_hurry = false;
    for (Side side = 0; side < SIDE_COUNT && crew->mover->serves; side++)
        must_hurry = must_hurry || crew->run->pools[side]->pool.sessions.limit != UNLIMITED;
    if (!crew->dismisser)
        crew->dismisser = g_timeout_add(must_hurry ? 0 : IDLE_MS, dismiss_idle, crew);
}

static void on_note(void *data, json_t *message)
{
    Crew *crew = data;
    const char *object = json_string_value(json_object_get(message, "object"));
    const json_t *note = json_object_get(message, "note");
    if (object && note && record_set_find(crew->run->frozen->view->objects, object, NULL))
        g_hash_table_insert(crew->notes, g_strdup(object), json_dumps(note, JSON_ENCODE_ANY));
}

static CrewWaiter waiter_at(const GArray *waiting, guint index)
{
    return g_array_index(waiting, CrewWaiter, index);
}

static void tell_waiting(Crew *crew, const GError *error)
{
    g_autoptr(GArray) waiting = crew->waiting;
    crew->waiting = g_array_new(false, false, sizeof(CrewWaiter));
    for (guint i = 0; i < waiting->len; i++)
        waiter_at(waiting, i).done(waiter_at(waiting, i).data, error);
}

static void send_away(CrewWaiter waiter)
{
    g_autoptr(GError) error = NULL;
    error_set(&error, ECANCELED, "the step begin was not done");
    waiter.done(waiter.data, error);
}

static void begin(Crew *crew);

static void on_begun(void *data, Worker *worker, Answer answer, const char *text)
{
    Crew *crew = data;
    const CrewWaiter leaver = crew->leaver;
    if (answer != ANSWER_FAILED && !leaver.done) {
        crew->context = g_strdup(text);
        tell_waiting(crew, NULL);
        return;
    }
    const bool has_stand_in = worker_has_stand_in(worker);
    crew->failures += !has_stand_in;
    g_clear_error(&crew->failure);
    error_set(&crew->failure, has_stand_in ? EHOSTUNREACH : EIO, "%s",
              leaver.done ? "the step begin timed out" : text);
    g_clear_pointer(&crew->opener, worker_free);
    g_hash_table_remove_all(crew->notes);
    if (!leaver.done) {
        tell_waiting(crew, crew->failure);
        return;
    }
    crew->leaver = (CrewWaiter){0};
    send_away(leaver);
    if (crew->waiting->len > 0)
        begin(crew);
}

static void write_roll(void *data)
{
    const Roll *roll = data;
    GString *request = roll->request;
    Order order = {.view = roll->frozen->view};
    RecordCursor cursor = {.set = order.view->objects};
    request_add_json(request, "objects", "[");
    for (size_t position = 0; (order.object = record_cursor_next(&cursor)); position++) {
        if (!roll->is_listed[position])
            continue;
        plan_object(roll->frozen->planner, order.object, &order.plan, NULL, NULL);
        if (!(roll->utilities & UTILITY_BIT(order.plan.utility)))
            continue;
        text_append(request, request->str[request->len - 1] == '[' ? "" : ", ");
        order_append_json(&order, request);
    }
    text_append(request, "]}");
}

static void ask_to_begin(Crew *crew, const char *request)
{
    const Run *run = crew->run;
    g_autoptr(GError) error = NULL;
    // All tasks depend on this one process, so it stays on this host if it may.
    const Entity *nearest = launcher_nearest_agent(run->runner->site);
    const bool is_local = nearest && launcher_of(nearest->record) == LAUNCHER_LOCAL;
    const Record *agent = is_local ? nearest->record : waiter_at(crew->waiting, 0).agent;
    crew->opener = worker_new(run->runner, run->job, crew->mover, agent, &error);
    if (crew->opener)
        worker_ask(crew->opener, request, (Call){"begin", "note", on_note, on_begun, crew});
    else
        tell_waiting(crew, error);
}

static void on_roll_written(void *data)
{
    g_autofree Roll *roll = data;
    g_autoptr(GString) request = roll->request;
    frozen_unref(roll->frozen);
    g_free(roll->is_listed);
    if (!roll->crew)
        return;
    roll->crew->roll = NULL;
    if (roll->crew->waiting->len > 0)
        ask_to_begin(roll->crew, request->str);
}

static Roll *roll_new(Crew *crew)
{
    const Run *run = crew->run;
    const size_t count = run_task_count(run);
    Roll *roll = g_new(Roll, 1);
    *roll =
        (Roll){crew, frozen_ref(run->frozen), g_new(bool, count), .request = request_new("begin")};
    request_add_job(roll->request, run->frozen->view, run->summary.number);
    // The mover must know of failed tasks too, as others may be tied to them.
    for (size_t position = 0; position < count; position++)
        roll->is_listed[position] = run->tasks[position].state != STATE_COMPLETED;
    for (Utility utility = 0; utility < UTILITY_COUNT; utility++)
        if (run->crews[utility] == crew)
            roll->utilities |= UTILITY_BIT(utility);
    return roll;
}

static void begin(Crew *crew)
{
    if (crew->failures >= BEGIN_TRIES + run_job_number(crew->run, SETTING_RETRIES)) {
        tell_waiting(crew, crew->failure);
        return;
    }
    crew->roll = roll_new(crew);
    background_compute(run_task_count(crew->run), write_roll, on_roll_written, crew->roll);
}

void crew_open(Crew *crew, CrewWaiter waiter)
{
    if (crew->context || !(crew->mover->steps & STEP_BEGIN)) {
        waiter.done(waiter.data, NULL);
        return;
    }
    g_array_append_val(crew->waiting, waiter);
    if (!crew->roll && !crew->opener)
        begin(crew);
}

void crew_stop_waiting(Crew *crew, const void *data)
{
    guint index = 0;
    while (index < crew->waiting->len && waiter_at(crew->waiting, index).data != data)
        index++;
    if (index == crew->waiting->len)
        return;
    const CrewWaiter waiter = waiter_at(crew->waiting, index);
    g_array_remove_index(crew->waiting, index);
    if (crew->waiting->len > 0 || crew->leaver.done || crew->roll) {
        send_away(waiter);
        return;
    }
    // The step runs under the admission of the tasks that wait for it.
    crew->leaver = waiter;
    worker_kill(crew->opener);
}

void crew_add_context(const Crew *crew, const Record *object, GString *request)
{
    request_add_json(request, "context", crew->context);
    if (object)
        request_add_json(request, "note", g_hash_table_lookup(crew->notes, record_name(object)));
}
