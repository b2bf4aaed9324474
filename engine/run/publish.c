// The step end: tasks whose rows are staged are published together, or cleared away.
#include "engine/run/publish.h"

#include "engine/model/name.h"
#include "engine/run/begin.h"
#include "engine/run/inquiry.h"
#include "engine/run/measure.h"
#include "engine/run/memory.h"

typedef struct {
    size_t position;
    Measurement measurement;
    char *json;    // its entry in the request
    char *receipt; // or NULL
    char *memory;  // likewise
} Deferred;

struct Publication {
    RunMover *mover;
    GHashTable *deferred; // by the object's name, until it is settled
    GHashTable *dropped;  // likewise, for tasks that were stopped
    bool needs_slot;
    bool is_due; // even with nothing to publish
    Step step;
};

static void deferred_free(void *data)
{
    Deferred *deferred = data;
    g_free(deferred->json);
    g_free(deferred->receipt);
    g_free(deferred->memory);
    g_free(deferred);
}

Publication *publication_new(RunMover *mover)
{
    Publication *publication = g_new(Publication, 1);
    *publication =
        (Publication){mover, g_hash_table_new_full(name_hash, g_str_equal, NULL, deferred_free),
                      g_hash_table_new_full(name_hash, g_str_equal, NULL, deferred_free),
                      .step.caller = &mover->caller};
    return publication;
}

void publication_free(Publication *publication)
{
    g_hash_table_unref(publication->deferred);
    g_hash_table_unref(publication->dropped);
    g_free(publication);
}

void publication_add(Publication *publication, size_t position, const Measurement *measurement,
                     const char *memory, json_t *task, json_t *result)
{
    const Run *run = publication->mover->run;
    const char *note = begin_note(publication->mover->begin, run_object(run, position));
    json_t *entry = json_pack("{so sO}", "task", task, "result", result);
    Deferred *deferred = g_new(Deferred, 1);
    *deferred = (Deferred){position, *measurement, .json = request_write_with_note(entry, note),
                           .memory = g_strdup(memory)};
    g_hash_table_insert(publication->deferred, (char *)record_name(run_object(run, position)),
                        deferred);
    g_hash_table_remove(publication->dropped, record_name(run_object(run, position)));
    publication->needs_slot = publication->needs_slot || run->tickets[position].demand.slot;
}

bool publication_drop(Publication *publication, size_t position)
{
    void *name = NULL;
    void *deferred = NULL;
    return g_hash_table_steal_extended(publication->deferred,
                                       record_name(run_object(publication->mover->run, position)),
                                       &name, &deferred) &&
           g_hash_table_insert(publication->dropped, name, deferred);
}

static Deferred *find_named(const Publication *publication, const json_t *message)
{
    const char *object = json_string_value(json_object_get(message, "object"));
    return object ? g_hash_table_lookup(publication->deferred, object) : NULL;
}

static void hear_receipt(void *data, json_t *message)
{
    const Publication *publication = data;
    Run *run = publication->mover->run;
    Deferred *deferred = find_named(publication, message);
    if (!deferred)
        return;
    g_free(deferred->receipt);
    deferred->receipt = json_dumps(json_object_get(message, "receipt"), JSON_ENCODE_ANY);
    Task task = run->tasks[deferred->position];
    task.receipt = deferred->receipt;
    run_jot(run, deferred->position, task);
}

static void take_count(const json_t *message, const char *key, int64_t *count)
{
    const json_t *given = json_object_get(message, key);
    if (json_is_integer(given) && json_integer_value(given) >= 0)
        *count = json_integer_value(given);
}

static void hear_settled(void *data, json_t *message)
{
    Publication *publication = data;
    Run *run = publication->mover->run;
    const Deferred *deferred = find_named(publication, message);
    if (!deferred)
        return;
    Task task = run->tasks[deferred->position];
    const json_t *error = json_object_get(message, "error");
    const char *checksum = json_string_value(json_object_get(message, "checksum"));
    g_autofree char *text =
        worker_printable(error && !json_is_null(error) ? json_string_value(error) : checksum);
    if (error && !json_is_null(error)) {
        task.error = text;
        task.culprit = json_string_value(json_object_get(message, "because"));
        task.is_victim = task.culprit != NULL;
        run_record_setback(run, deferred->position, task, TASK_FAILS, NULL, NULL);
    } else {
        g_autofree char *memory = memory_text(json_object_get(message, "memory"));
        take_count(message, "rows", &task.rows);
        take_count(message, "bytes", &task.bytes);
        task.checksum = checksum ? text : task.checksum;
        measure_task(publication->mover, deferred->position, &task, deferred->measurement);
        memory_keep(publication->mover, deferred->position, memory ? memory : deferred->memory);
        run_record_success(run, deferred->position, task, NULL, NULL);
    }
    g_hash_table_remove(publication->deferred, record_name(run_object(run, deferred->position)));
}

// Those that the mover has said nothing of. `failure` is NULL after a stop.
static void settle_rest(Publication *publication, const char *failure, bool is_in_doubt)
{
    Run *run = publication->mover->run;
    GHashTableIter rest;
    g_hash_table_iter_init(&rest, publication->deferred);
    for (const Deferred *deferred = NULL;
         g_hash_table_iter_next(&rest, NULL, (void **)&deferred);) {
        Task task = run->tasks[deferred->position];
        task.error = failure;
        task.doubt = is_in_doubt ? DOUBT_ROWS : DOUBT_NONE;
        task.receipt = deferred->receipt;
        Setback setback = run_setback(run, deferred->position);
        setback.is_stopped = !failure;
        inquiry_judge(publication->mover, deferred->position, task, setback, NULL, NULL);
    }
    g_hash_table_remove_all(publication->deferred);
}

static void on_published(void *data, const Answer *answer)
{
    Publication *publication = data;
    Run *run = publication->mover->run;
    const char *failure = answer->is_overdue ? "publishing it timed out" : answer->failure;
    if (!failure)
        measure_end(publication->mover, answer->elapsed);
    if (publication->is_due && failure)
        run_halt(run, failure);
    else
        run->summary.ends_due -= publication->is_due;
    if (!run_is_stopped(run))
        settle_rest(publication, failure ? failure : "the mover did not publish it",
                    answer->is_in_doubt);
    else if (!answer->is_unasked)
        settle_rest(publication, NULL, answer->is_in_doubt);
    run->on_change(run);
}

// What is only cleared away is not completed, whatever the mover says of it.
static void on_cleaned_up(void *data, G_GNUC_UNUSED const Answer *answer)
{
    Publication *publication = data;
    settle_rest(publication, NULL, false);
    publication->mover->run->on_change(publication->mover->run);
}

static bool is_completed(const void *data, size_t position, const Plan *plan)
{
    const RunMover *mover = data;
    return task_state(&mover->run->tasks[position]) == STATE_COMPLETED &&
           mover->utilities & UTILITY_BIT(plan->utility);
}

static void add_entry(G_GNUC_UNUSED void *name, void *deferred, void *list)
{
    request_add_entry(list, ((const Deferred *)deferred)->json);
}

static Request write_request(const Publication *publication, bool publishes)
{
    const RunMover *mover = publication->mover;
    const Run *run = mover->run;
    json_t *head = request_new_for_job("end", run->plan->view, run->summary.number);
    begin_add_context(mover->begin, head);
    json_object_set_new(head, "publish", json_boolean(publishes));
    GString *list = request_open_list(head, "deferred");
    g_hash_table_foreach(publication->deferred, add_entry, list);
    if (!publishes)
        g_hash_table_foreach(publication->dropped, add_entry, list);
    if (publishes && publication->is_due) {
        request_next_list(list, "objects");
        request_add_objects(list, run->plan->view, run->plan->planner, NULL, is_completed, mover);
    }
    return request_close_list(list);
}

static void ask_to_publish(void *data)
{
    static const Hearing HEARINGS[] = {{"settled", .hear_json = hear_settled},
                                       {"receipt", .hear_json = hear_receipt},
                                       {NULL, NULL, NULL}};
    Publication *publication = data;
    const Run *run = publication->mover->run;
    if (run_is_stopped(run))
        return;
    const int64_t objects = MAX(g_hash_table_size(publication->deferred), 1);
    step_queue(&publication->step,
               (Demand){.sessions = {1, 1}, .agents = 1, .slot = publication->needs_slot},
               run->lines[0].priority, "(publishing)",
               (StepCall){write_request(publication, true), "end", HEARINGS, publication},
               run_job_number(run, SETTING_TIMEOUT) * objects, on_published);
}

// The next daemon must know which tasks may have been published, so that is recorded first.
void publication_start(Publication *publication, bool is_due)
{
    Run *run = publication->mover->run;
    publication->is_due = is_due && publication->mover->caller.mover->abilities & CAN_END;
    run->summary.ends_due += publication->is_due;
    guint left = g_hash_table_size(publication->deferred);
    if (left == 0 && publication->is_due)
        ask_to_publish(publication);
    GHashTableIter all;
    g_hash_table_iter_init(&all, publication->deferred);
    for (const Deferred *deferred = NULL; g_hash_table_iter_next(&all, NULL, (void **)&deferred);) {
        Task task = run->tasks[deferred->position];
        task_take(&task, TASK_IS_PUBLISHED);
        run_record(run, deferred->position, task, --left == 0 ? ask_to_publish : NULL, publication);
    }
}

void publication_cancel(Publication *publication)
{
    step_cancel(&publication->step);
}

void publication_clean_up(Publication *publication)
{
    if (g_hash_table_size(publication->deferred) + g_hash_table_size(publication->dropped) > 0)
        step_queue(&publication->step, (Demand){.sessions[SIDE_TARGET] = 1, .is_clean_up = true},
                   PRIORITY_HIGH, NULL,
                   (StepCall){write_request(publication, false), "end", NULL, publication},
                   CLEAN_UP_SECONDS, on_cleaned_up);
}

Step *publication_step(Publication *publication)
{
    return step_is_busy(&publication->step) ? &publication->step : NULL;
}
