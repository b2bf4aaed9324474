// A snapshot of all that a forecast depends on: the systems, the agents, and every active run.
#include "engine/run/outlook.h"

#include "engine/base/queue.h"
#include "engine/run/attempt.h"
#include "engine/run/begin.h"
#include "engine/run/publish.h"

enum {
    MANY_JOBS = 50,
    SHARED_MS = 1000,
};

typedef struct {
    int64_t worked, bytes; // so far
    uint32_t sessions[SIDE_COUNT];
} RunningTask;

typedef struct {
    JobOutlook job;
    JobView *view; // of one that is not active, until it is planned
    RecordSet *timings;
    int64_t rate;
    uint64_t turn;
    uint8_t *phases;      // of an active one
    GHashTable *running;  // RunningTask by position
    unsigned shared;      // the utilities whose movers can share, of UTILITY_BIT
    int64_t begun, ended; // the time spent in those steps so far; NEVER once it is over
    int64_t end;
} OutlookEntry;

struct Outlook {
    Scenario scenario;
    GPtrArray *entries; // in the order of their turns
    GHashTable *by_id;
    GHashTable *places; // of the systems, from 1, by their ids
    MoverDirectories directories;
    size_t size;
    GMutex mutex;
    bool is_planned, has_ends;
};

static void entry_free(void *data)
{
    OutlookEntry *entry = data;
    g_clear_pointer(&entry->job.plan, run_plan_unref);
    g_clear_pointer(&entry->job.scenario.tasks, g_array_unref);
    g_clear_pointer(&entry->view, job_view_free);
    g_clear_pointer(&entry->running, g_hash_table_unref);
    record_set_unref(entry->timings);
    g_free(entry->phases);
    g_free(entry);
}

static void system_clear(void *data)
{
    g_free(((ScenarioSystem *)data)->name);
    hours_free(((ScenarioSystem *)data)->hours);
}

static void outlook_clear(void *data)
{
    Outlook *outlook = data;
    g_array_unref(outlook->scenario.systems);
    g_array_unref(outlook->scenario.agents);
    g_ptr_array_unref(outlook->scenario.jobs);
    g_ptr_array_unref(outlook->entries);
    g_hash_table_unref(outlook->by_id);
    g_hash_table_unref(outlook->places);
    g_mutex_clear(&outlook->mutex);
}

void outlook_unref(Outlook *outlook)
{
    g_atomic_rc_box_release_full(outlook, outlook_clear);
}

static guint place_system(Outlook *outlook, const Runs *runs, EntityId id)
{
    const guint known =
        GPOINTER_TO_UINT(g_hash_table_lookup(outlook->places, GUINT_TO_POINTER(id)));
    const Entity *entity = site_get(runs->site, id);
    if (known || !entity)
        return known - 1;
    const Record *config = site_config(runs->site)->record;
    const Pool *pool = &slots_pool(runs->slots, id)->pool;
    ScenarioSystem system = {g_strdup(entity_name(entity)), plan_capacity(entity->record, config),
                             hours_new(entity->record, config), .is_online = pool->is_online};
    // A stray's slot is like a lock's: nobody knows when it comes back.
    FOR_EACH_LINK (link, &pool->holders) {
        const Ticket *holder = link->data;
        const Claimant who = holder->line->ops->describe(holder);
        system.locks += !who.job || who.lost_agent;
    }
    g_array_append_val(outlook->scenario.systems, system);
    g_hash_table_insert(outlook->places, GUINT_TO_POINTER(id),
                        GUINT_TO_POINTER(outlook->scenario.systems->len));
    return outlook->scenario.systems->len - 1;
}

static OutlookEntry *add_entry(Outlook *outlook, const Runs *runs, const Entity *job,
                               const EntityId *systems)
{
    const Estimator estimator = runs_estimator(runs, NULL, systems);
    OutlookEntry *entry = g_new(OutlookEntry, 1);
    *entry = (OutlookEntry){.job.id = job->id,
                            .timings = record_set_ref(estimator.timings),
                            .rate = estimator.rate,
                            .turn = UINT64_MAX,
                            .end = NEVER};
    entry->job.scenario.priority = (Priority)entity_number(job, SETTING_PRIORITY);
    FOR_EACH_SIDE (side)
        entry->job.scenario.systems[side] = place_system(outlook, runs, systems[side]);
    outlook->size += record_set_count(job->objects);
    g_ptr_array_add(outlook->entries, entry);
    g_hash_table_insert(outlook->by_id, GUINT_TO_POINTER(job->id), entry);
    return entry;
}

static void copy_running(OutlookEntry *entry, const Run *run)
{
    entry->running = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    FOR_EACH_LINK (link, &run->attempts) {
        AttemptProgress progress;
        attempt_progress(link->data, &progress);
        RunningTask task = {progress.worked, .bytes = progress.bytes};
        const Ticket *ticket = &run->tickets[progress.position];
        memcpy(task.sessions, ticket->sessions, sizeof task.sessions);
        if (ticket->state == TICKET_ADMITTED)
            g_hash_table_insert(entry->running, GSIZE_TO_POINTER(progress.position),
                                g_memdup2(&task, sizeof task));
        else // it has given up its slot, and its end is on the way to the disk
            entry->phases[progress.position] = TASK_COMPLETED;
    }
}

static void add_run(Outlook *outlook, const Runs *runs, const Run *run)
{
    OutlookEntry *entry = add_entry(outlook, runs, site_get(runs->site, run->job), run->systems);
    entry->job.plan = run_plan_ref(run->plan);
    entry->job.deadline = run->deadline;
    entry->job.is_active = true;
    entry->phases = g_new(uint8_t, run_task_count(run));
    for (size_t position = 0; position < run_task_count(run); position++)
        entry->phases[position] = (uint8_t)run->tasks[position].phase;
    copy_running(entry, run);
    memcpy(entry->job.scenario.held, run->hold.sessions, sizeof run->hold.sessions);
    for (const Line *line = run->lines; line < run->lines + LINE_SORTS; line++)
        entry->turn = line->tickets.head ? MIN(entry->turn, line->turn) : entry->turn;
    entry->ended = run->phase > RUN_PUBLISHING ? NEVER : 0;
    for (guint i = 0; run->movers && i < run->movers->len; i++) {
        const RunMover *mover = run->movers->pdata[i];
        const Step *end = publication_step(mover->publication);
        entry->shared |= mover->caller.mover->abilities & CAN_SHARE ? mover->utilities : 0;
        entry->begun = MAX(entry->begun, begin_elapsed(mover->begin));
        const MoverProgress progress = end ? step_progress(end) : (MoverProgress){0};
        entry->ended = MAX(entry->ended, progress.worked + progress.waited);
    }
}

static void add_idle_job(Outlook *outlook, const Runs *runs, const Entity *job)
{
    EntityId systems[SIDE_COUNT];
    job_system_ids(runs->site, job, systems);
    OutlookEntry *entry = add_entry(outlook, runs, job, systems);
    entry->view = job_view_new(runs->site, job);
    entry->job.deadline = deadline_after(job->record, entry->view->config, outlook->scenario.now);
}

static int compare_turns(const void *one, const void *other)
{
    const uint64_t first = (*(OutlookEntry *const *)one)->turn;
    const uint64_t second = (*(OutlookEntry *const *)other)->turn;
    return (first > second) - (first < second);
}

static Outlook *outlook_new(const Runs *runs, const Entity *idle_job)
{
    Outlook *outlook = g_atomic_rc_box_new0(Outlook);
    Scenario *scenario = &outlook->scenario;
    *scenario = (Scenario){clock_now(), g_array_new(false, false, sizeof(ScenarioSystem)),
                           g_array_new(false, false, sizeof(uint32_t)), g_ptr_array_new()};
    g_array_set_clear_func(scenario->systems, system_clear);
    outlook->entries = g_ptr_array_new_with_free_func(entry_free);
    outlook->by_id = g_hash_table_new(NULL, NULL);
    outlook->places = g_hash_table_new(NULL, NULL);
    outlook->directories = runs->workers->directories;
    g_mutex_init(&outlook->mutex);

    FOR_EACH_LINK (link, &runs->slots->scheduler.agents)
        if (((Agent *)link->data)->is_online)
            g_array_append_val(scenario->agents, ((Agent *)link->data)->tasks.limit);
    // With nothing known of the job, the others would change nothing.
    if (idle_job)
        add_idle_job(outlook, runs, idle_job);
    const OutlookEntry *idle = idle_job ? outlook->entries->pdata[0] : NULL;
    if (idle && !estimator_knows_any((Estimator){NULL, idle->timings, idle->rate}))
        return outlook;
    FOR_EACH_LINK (link, &runs->active)
        if (((Run *)link->data)->tickets)
            add_run(outlook, runs, link->data);
    if (idle)
        g_ptr_array_add(outlook->entries, g_ptr_array_steal_index(outlook->entries, 0));
    g_ptr_array_sort(outlook->entries, compare_turns);
    return outlook;
}

static void stop_sharing(void *data)
{
    g_clear_pointer(&((Runs *)data)->outlook, outlook_unref);
}

Outlook *outlook_take(Runs *runs, const Entity *job)
{
    const Run *run = job ? run_find(runs, job->id) : NULL;
    if (job && !(run && run_is_active(run) && run->tickets))
        return outlook_new(runs, job);
    if (runs->outlook &&
        (!job || g_hash_table_contains(runs->outlook->by_id, GUINT_TO_POINTER(job->id))))
        return g_atomic_rc_box_acquire(runs->outlook);
    Outlook *outlook = outlook_new(runs, NULL);
    stop_sharing(runs);
    if (outlook->entries->len >= MANY_JOBS) {
        runs->outlook = g_atomic_rc_box_acquire(outlook);
        timer_set(&runs->outlook_timer, SHARED_MS, stop_sharing, runs);
    }
    return outlook;
}

bool outlook_is_possible(const Run *run)
{
    return run->tickets && estimator_knows_any(runs_estimator(run->runs, NULL, run->systems));
}

size_t outlook_size(const Outlook *outlook)
{
    return outlook->size;
}

// What its mover would do. With none, the job is forecast as it is planned.
static void ask_mover(const Outlook *outlook, OutlookEntry *entry, Utility utility, unsigned *asked)
{
    if (*asked & UTILITY_BIT(utility))
        return;
    *asked |= UTILITY_BIT(utility);
    g_autoptr(Mover) mover =
        mover_find(&outlook->directories, record_get(entry->job.plan->view->job, SETTING_MOVER),
                   utility, NULL);
    entry->shared |= !mover || mover->abilities & CAN_SHARE ? UTILITY_BIT(utility) : 0;
    FOR_EACH_SIDE (side)
        entry->job.scenario.held[side] =
            MAX(entry->job.scenario.held[side], mover ? mover->held[side] : 0);
}

// Progress cannot foresee what follows the last byte, such as building indexes, so what was
// measured stands unless progress is slower. A rate is only a guess. Negative if it is unknown.
static int64_t time_left(const RunningTask *task, int64_t size, const Estimate *estimate)
{
    const int64_t expected = MAX(estimate->times.work - task->worked, 0);
    const double done = size > 0 ? MIN((double)task->bytes / (double)size, 1) : 0;
    if (done < 0.05)
        return estimate->basis == BASIS_NONE ? -1 : expected;
    const int64_t by_progress = (int64_t)((double)task->worked * (1 - done) / done);
    return estimate->basis <= BASIS_RATE ? by_progress : MAX(expected, by_progress);
}

static void add_task(OutlookEntry *entry, const Sized *object, const Plan *plan)
{
    JobOutlook *job = &entry->job;
    const TaskPhase phase = entry->phases ? entry->phases[object->position] : TASK_QUEUED;
    const RunningTask *running =
        entry->running ? g_hash_table_lookup(entry->running, GUINT_TO_POINTER(object->position))
                       : NULL;
    const Estimate estimate = estimate_object(
        (Estimator){job->plan->view->job, entry->timings, entry->rate}, object->object, plan);
    job->scenario.begin += estimate.times.begin;
    job->scenario.end += estimate.times.end;
    if (!running && phase != TASK_QUEUED)
        return;

    ScenarioTask task = {demand_of(plan, entry->shared & UTILITY_BIT(plan->utility)),
                         estimate_length(&estimate), object->position, estimate.basis,
                         running != NULL};
    if (running) {
        task.length = time_left(running, plan->size, &estimate);
        memcpy(task.demand.sessions, running->sessions, sizeof running->sessions);
    }
    if (task.length < 0 && !job->unknown)
        job->unknown = object->object;
    job->bases[estimate.basis]++;
    job->beside = MAX(job->beside, estimate.beside);
    job->size = capped_sum(job->size, MAX(plan->size, 0));
    g_array_append_val(job->scenario.tasks, task);
}

static int compare_lengths(const void *one, const void *other)
{
    const int64_t first = ((const ScenarioTask *)one)->length;
    const int64_t second = ((const ScenarioTask *)other)->length;
    return (first < second) - (first > second);
}

static void plan_entry(const Outlook *outlook, OutlookEntry *entry)
{
    JobOutlook *job = &entry->job;
    if (entry->view)
        job->plan = run_plan_new(g_steal_pointer(&entry->view));
    const Planner *planner = job->plan->planner;
    job->scenario.tasks = g_array_sized_new(false, false, sizeof(ScenarioTask),
                                            (guint)record_set_count(job->plan->view->objects));
    job->has_problem = planner_problems(planner)->len > 0;
    unsigned asked = job->is_active ? ~0U : 0;
    g_autoptr(GArray) objects = run_plan_largest_first(job->plan);
    for (guint i = 0; i < objects->len && !job->has_problem; i++) {
        const Sized *object = &g_array_index(objects, Sized, i);
        // In this order, they lie all over the memory.
        if (i + 8 < objects->len)
            __builtin_prefetch(object[8].object);
        Plan plan;
        if (entry->phases && entry->phases[object->position] == TASK_CARRIED)
            continue;
        job->has_problem = !plan_object(planner, object->object, &plan, NULL, NULL) ||
                           !plan_is_admissible(planner, &plan, NULL);
        if (job->has_problem)
            break;
        ask_mover(outlook, entry, plan.utility, &asked);
        add_task(entry, object, &plan);
    }
    if (!job->unknown)
        g_array_sort(job->scenario.tasks, compare_lengths);
    job->scenario.begin -= MIN(entry->begun, job->scenario.begin);
    job->scenario.end -= MIN(entry->ended, job->scenario.end);
}

static void plan_all(Outlook *outlook)
{
    g_autofree const char **rivals = g_new0(const char *, outlook->scenario.systems->len);
    for (guint i = 0; i < outlook->entries->len; i++) {
        JobOutlook *job = outlook->entries->pdata[i];
        plan_entry(outlook, outlook->entries->pdata[i]);
        if (job->unknown && job->is_active)
            rivals[job->scenario.systems[SIDE_TARGET]] = record_name(job->plan->view->job);
    }
    for (guint i = 0; i < outlook->entries->len; i++) {
        JobOutlook *job = outlook->entries->pdata[i];
        if (outlook_is_known(job))
            job->rival = rivals[job->scenario.systems[SIDE_TARGET]];
        if (outlook_is_known(job))
            g_ptr_array_add(outlook->scenario.jobs, &job->scenario);
    }
}

const Scenario *outlook_scenario(Outlook *outlook)
{
    g_mutex_lock(&outlook->mutex);
    if (!outlook->is_planned)
        plan_all(outlook);
    outlook->is_planned = true;
    g_mutex_unlock(&outlook->mutex);
    return &outlook->scenario;
}

const JobOutlook *outlook_find(Outlook *outlook, EntityId job)
{
    outlook_scenario(outlook);
    return g_hash_table_lookup(outlook->by_id, GUINT_TO_POINTER(job));
}

static void find_ends(Outlook *outlook)
{
    const Scenario *scenario = &outlook->scenario;
    g_autofree int64_t *ends = g_new(int64_t, scenario->jobs->len);
    simulate_all(scenario, ends);
    for (guint i = 0, known = 0; i < outlook->entries->len; i++) {
        OutlookEntry *entry = outlook->entries->pdata[i];
        const int64_t end = outlook_is_known(&entry->job) ? ends[known++] : NEVER;
        entry->end = end == NEVER ? NEVER : scenario->now + end;
    }
}

int64_t outlook_end(Outlook *outlook, EntityId job)
{
    const OutlookEntry *entry = (const OutlookEntry *)outlook_find(outlook, job);
    g_mutex_lock(&outlook->mutex);
    if (!outlook->has_ends)
        find_ends(outlook);
    outlook->has_ends = true;
    g_mutex_unlock(&outlook->mutex);
    return entry ? entry->end : NEVER;
}
