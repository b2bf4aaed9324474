// A snapshot of a job's latest run, which can go to any thread.
#include "engine/report/run_view.h"

#include "engine/base/queue.h"
#include "engine/run/attempt.h"
#include "engine/run/publish.h"
#include "engine/run/runs.h"

static char *describe_gauge(const char *what, const char *system, const Gauge *gauge)
{
    return g_strdup_printf("%s on %s (%u of %u in use)", what, system, gauge->used, gauge->limit);
}

static char *describe_slots(const char *system, const SitePool *pool)
{
    g_autofree char *gauge = describe_gauge("a load slot", system, &pool->pool.slots);
    return g_strconcat(gauge, pool->is_lowered_by_hours ? ", as its hours allow no more" : "",
                       NULL);
}

// As the end of "waits for ...".
static char *describe_wait(const Site *site, Wait wait)
{
    const Pool *pool = wait.pool;
    if (!pool)
        return g_strdup(wait.cause == WAIT_AGENTS     ? "an agent that is below its max_tasks"
                        : wait.cause == WAIT_NO_AGENT ? "an agent to be online"
                                                      : "its turn");
    const char *system = entity_name(site_get(site, ((const SitePool *)pool)->id));
    switch (wait.cause) {
    case WAIT_SLOT:
        return describe_slots(system, (const SitePool *)pool);
    case WAIT_LOAD_TASKS:
        return describe_gauge("max_load_tasks", system, &pool->load_tasks);
    case WAIT_SESSIONS:
        return describe_gauge("sessions", system, &pool->sessions);
    case WAIT_OTHER_RUNS:
        return g_strdup_printf("other jobs that keep sessions on %s to end", system);
    case WAIT_TOO_MANY_SESSIONS:
        return g_strdup_printf("max_sessions of %s to be raised: %u is too few", system,
                               pool->sessions.limit);
    default:
        return g_strdup_printf("%s to be online", system);
    }
}

static const char *keep_wait(const Run *run, const Ticket *ticket)
{
    const Wait wait = ticket_wait(ticket);
    const bool has_strays = wait.pool && ((const SitePool *)wait.pool)->strays > 0;
    g_autofree char *cause = describe_wait(run->runs->site, wait);
    g_autofree char *text =
        g_strconcat(cause, has_strays ? "; a mover on a lost agent still counts" : NULL, NULL);
    return run_keep_text(run, text);
}

static const char *find_end_wait(const Run *run)
{
    for (guint i = 0; i < run->movers->len; i++) {
        const Step *step = publication_step(((RunMover *)run->movers->pdata[i])->publication);
        if (step && step->phase == STEP_QUEUED)
            return keep_wait(run, &step->ticket);
        if (step && step_progress(step).waits_for)
            return run_keep_text(run, step_progress(step).waits_for);
    }
    return NULL;
}

static void copy_waits(RunView *view, const Run *run)
{
    const char *of_lines[LINE_SORTS] = {NULL};
    for (size_t i = 0; i < LINE_SORTS; i++) {
        const GList *first = run->lines[i].tickets.head;
        of_lines[i] = first ? keep_wait(run, first->data) : NULL;
    }
    view->end_wait = find_end_wait(run);
    view->waits = g_new0(const char *, view->count);
    for (size_t position = 0; position < view->count; position++) {
        const Ticket *ticket = &run->tickets[position];
        if (ticket->state == TICKET_WAITING)
            view->waits[position] = of_lines[ticket->line - run->lines];
        else if (ticket->state == TICKET_ASIDE)
            view->waits[position] = keep_wait(run, ticket);
    }
}

static void copy_progress(RunView *view, const Run *run)
{
    FOR_EACH_LINK (link, &run->attempts) {
        AttemptProgress progress;
        if (!attempt_progress(link->data, &progress))
            continue;
        Task *task = &view->tasks[progress.position];
        task->bytes = progress.bytes;
        task->rows = progress.rows;
        task->streams = progress.streams;
        memcpy(task->sessions, progress.sessions, sizeof task->sessions);
        view->waits[progress.position] = run_keep_text(run, progress.waits_for);
    }
}

int64_t run_moved_bytes(const Run *run)
{
    int64_t bytes = capped_sum(run->summary.bytes, run->staged_bytes);
    FOR_EACH_LINK (link, &run->attempts) {
        AttemptProgress progress;
        attempt_progress(link->data, &progress);
        bytes = capped_sum(bytes, progress.bytes);
    }
    return bytes;
}

RunView *run_view_new(Runs *runs, const Entity *job)
{
    RunView *view = g_new(RunView, 1);
    *view = (RunView){.job = g_strdup(entity_name(job)),
                      .refusal = g_strdup(runs_refusal(runs, job->id))};
    const Run *run = run_find(runs, job->id);
    if (!run)
        return view;

    view->summary = run->summary;
    view->summary.bytes = run_moved_bytes(run);
    view->now = run_is_active(run) ? clock_now() : run->summary.ended;
    view->plan = run_plan_ref(run->plan);
    view->count = run_task_count(run);
    view->tasks = g_memdup2(run->tasks, view->count * sizeof(Task));
    view->staged = run_staged_count(run);
    view->rows = run->rows;
    view->id = job->id;
    view->deadline = run->deadline;
    view->outlook = outlook_is_possible(run) ? outlook_take(runs, job) : NULL;
    if (run->tickets) {
        copy_waits(view, run);
        copy_progress(view, run);
    }
    return view;
}

void run_view_free(RunView *view)
{
    g_free(view->job);
    g_free(view->refusal);
    g_clear_pointer(&view->plan, run_plan_unref);
    g_clear_pointer(&view->outlook, outlook_unref);
    g_free(view->tasks);
    g_free(view->waits);
    g_free(view);
}

const char *run_view_wait(const RunView *view, size_t position)
{
    const char *own = view->waits ? view->waits[position] : NULL;
    switch (view->tasks[position].phase) {
    case TASK_QUEUED:
        return own ? own : "the state to reach its disk";
    case TASK_RUNNING:
        return own;
    case TASK_STAGED:
        return "the run's other tasks, to be published with them";
    case TASK_PUBLISHING:
        return view->end_wait ? view->end_wait : "its mover to publish it";
    case TASK_INQUIRING:
        return "its mover to find out whether its rows arrived";
    default:
        return NULL;
    }
}
