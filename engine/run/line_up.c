// From a run's plan to tickets in lines: what each task demands, and which mover will run it.
#include "engine/run/line_up.h"

#include "engine/run/attempt.h"
#include "engine/run/begin.h"
#include "engine/run/publish.h"

void line_up_take_pools(Run *run)
{
    FOR_EACH_SIDE (side) {
        run->pools[side] = slots_pool(run->runs->slots, run->systems[side]);
        if (run->pools[side])
            run->pools[side]->users++;
    }
}

static void run_mover_free(void *data)
{
    RunMover *mover = data;
    publication_free(mover->publication);
    begin_free(mover->begin);
    g_clear_pointer(&mover->measured, g_array_unref);
    g_clear_pointer(&mover->memories, g_hash_table_unref);
    caller_clear(&mover->caller);
    g_free(mover);
}

void line_up_clear(Run *run)
{
    g_clear_pointer(&run->movers, g_ptr_array_unref);
    g_clear_pointer(&run->tickets, g_free);
    memset(run->lines, 0, sizeof run->lines);
    hold_release(&run->hold);
    FOR_EACH_SIDE (side)
        if (run->pools[side])
            g_steal_pointer(&run->pools[side])->users--;
}

static RunMover *add_mover(Run *run, Mover *found)
{
    RunMover *mover = g_new(RunMover, 1);
    *mover = (RunMover){{run->runs->workers, found, run->job, .systems = {0}}, .run = run};
    memcpy(mover->caller.systems, run->systems, sizeof run->systems);
    mover->begin = begin_new(mover);
    mover->publication = publication_new(mover);
    g_ptr_array_add(run->movers, mover);
    FOR_EACH_SIDE (side)
        run->hold.sessions[side] += found->held[side];
    return mover;
}

static RunMover *find_mover(Run *run, Utility utility, GError **error)
{
    RunMover *mover = run_mover(run, utility);
    if (mover)
        return mover;
    g_autoptr(Mover) found =
        mover_find(&run->runs->workers->directories,
                   record_get(run->plan->view->job, SETTING_MOVER), utility, error);
    if (!found)
        return NULL;
    for (guint i = 0; i < run->movers->len; i++)
        if (g_str_equal(((RunMover *)run->movers->pdata[i])->caller.mover->path, found->path))
            mover = run->movers->pdata[i];
    mover = mover ? mover : add_mover(run, g_steal_pointer(&found));
    mover->utilities |= UTILITY_BIT(utility);
    return mover;
}

static bool refuse_object(const Run *run, const Record *object, GError **error)
{
    Plan plan;
    g_autoptr(GString) problem = g_string_new(NULL);
    if (plan_object(run->plan->planner, object, &plan, NULL, problem))
        plan_is_admissible(run->plan->planner, &plan, problem);
    return REFUSE(error, EINVAL, "%s: %s; the file problems lists all", record_name(object),
                  problem->str);
}

// Any task that is not completed may yet be queued, by restart OBJECT.
static bool make_ticket(Run *run, const Record *object, size_t position, GError **error)
{
    Plan plan;
    if (!plan_object(run->plan->planner, object, &plan, NULL, NULL) ||
        !plan_is_admissible(run->plan->planner, &plan, NULL))
        return refuse_object(run, object, error);
    if (run->tasks[position].phase == TASK_CARRIED && run->summary.ends_due == 0)
        return true;
    const RunMover *mover = find_mover(run, plan.utility, error);
    if (!mover)
        return false;
    if (plan.may_drop_rows)
        return REFUSE(error, EINVAL,
                      "%s: %s drops duplicate rows; if it has none, write no to multiset, in the "
                      "object or the job",
                      record_name(object), utility_name(plan.utility));
    Ticket *ticket = &run->tickets[position];
    ticket->demand = demand_of(&plan, mover->caller.mover->abilities & CAN_SHARE);
    FOR_EACH_SIDE (side)
        ticket->demand.pools[side] = &run->pools[side]->pool;
    ticket->line = &run->lines[line_sort(&ticket->demand)];
    return true;
}

static Claimant describe(const Ticket *ticket)
{
    const Run *run = ticket->line->owner;
    const size_t position = (size_t)(ticket - run->tickets);
    const Task *task = &run->tasks[position];
    return (Claimant){
        .since = MAX(run->summary.started, MAX(task->started, task->ended)),
        .job = record_name(run->plan->view->job),
        .object = record_name(run_object(run, position)),
    };
}

static bool make_tickets(Run *run, GError **error)
{
    const GPtrArray *problems = planner_problems(run->plan->planner);
    if (problems->len > 0)
        return REFUSE(error, EINVAL, "%s; the file problems lists all", (char *)problems->pdata[0]);
    if (!run->pools[SIDE_SOURCE] || !run->pools[SIDE_TARGET])
        return REFUSE(error, ENOENT, "one of its systems is gone");

    run->movers = g_ptr_array_new_with_free_func(run_mover_free);
    run->tickets = g_new0(Ticket, run_task_count(run));
    run->hold = (Hold){.lines = run->lines, .line_count = LINE_SORTS};
    RecordCursor objects = {.set = run->plan->view->objects};
    for (size_t position = 0; position < run_task_count(run); position++)
        if (!make_ticket(run, record_cursor_next(&objects), position, error))
            return false;
    return mover_check_room(run->hold.sessions, run->plan->view, error);
}

static int compare_lengths(const void *one, const void *other, void *lengths)
{
    const int64_t first = ((const int64_t *)lengths)[((const Sized *)one)->position];
    const int64_t second = ((const int64_t *)lengths)[((const Sized *)other)->position];
    return (first < second) - (first > second);
}

static void sort_longest_first(const Run *run, Estimator estimator, GArray *order)
{
    g_autofree int64_t *lengths = g_new0(int64_t, order->len);
    RecordCursor objects = {.set = run->plan->view->objects};
    for (size_t position = 0; position < order->len; position++) {
        const Record *object = record_cursor_next(&objects);
        Plan plan;
        if (run->tasks[position].phase != TASK_QUEUED ||
            !plan_object(run->plan->planner, object, &plan, NULL, NULL))
            continue;
        const Estimate estimate = estimate_object(estimator, object, &plan);
        lengths[position] = estimate_length(&estimate);
        if (lengths[position] < 0)
            return;
    }
    g_array_sort_with_data(order, compare_lengths, lengths);
}

bool line_up(Run *run, Estimator estimator, GError **error)
{
    static const LineOps OPS = {attempt_start, describe};
    if (!make_tickets(run, error))
        return false;
    for (size_t i = 0; i < LINE_SORTS; i++)
        run->lines[i] =
            (Line){&OPS, run, .hold = hold_has_sessions(&run->hold) ? &run->hold : NULL};
    g_autoptr(GArray) order = run_plan_largest_first(run->plan);
    if (estimator_knows_any(estimator))
        sort_longest_first(run, estimator, order);
    for (guint i = 0; i < order->len; i++) {
        const uint32_t position = g_array_index(order, Sized, i).position;
        if (run->tasks[position].phase == TASK_QUEUED)
            line_append(run->tickets[position].line, &run->tickets[position]);
    }
    return true;
}
