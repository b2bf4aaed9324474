// The step begin: asked once for a run's mover, under the admission of the tasks that wait for it.
#include "engine/run/begin.h"

#include "engine/base/background.h"
#include "engine/model/name.h"
#include "engine/run/memory.h"

enum {
    // Besides the job's retries. Each request lists every object, and a wrong password that is
    // tried for each of them locks its account.
    BEGIN_TRIES = 3,
};

// The request lists every object, so it is written off the loop.
typedef struct {
    Begin *begin; // only for the loop; NULL once that is gone
    RunPlan *plan;
    bool *is_open; // by position
    unsigned utilities;
    GHashTable *memories;
    json_t *head;
    Request request;
} Drafting;

struct Begin {
    RunMover *mover;
    Drafting *drafting;
    Step step; // its worker stays until the run ends

    json_t *context;       // NULL until the step is done
    GHashTable *notes;     // JSON text, by the object's name
    int64_t started, took; // of the latest try
    uint32_t listed;       // tasks
    uint32_t failures;
    char *failure; // the latest

    GQueue waiting;
    GQueue leaving;       // those to be sent away in the next turn
    BeginWaiter *pledged; // the last to give up; the step runs on its account until it has ended
    Timer timer;
};

Begin *begin_new(RunMover *mover)
{
    Begin *begin = g_new(Begin, 1);
    *begin = (Begin){mover, .step.caller = &mover->caller,
                     .notes = g_hash_table_new_full(name_hash, g_str_equal, g_free, free)};
    return begin;
}

void begin_free(Begin *begin)
{
    if (begin->drafting)
        begin->drafting->begin = NULL;
    timer_clear(&begin->timer);
    step_release(&begin->step);
    json_decref(begin->context);
    g_hash_table_unref(begin->notes);
    g_free(begin->failure);
    g_free(begin);
}

static void tell_all(GQueue *waiters, const Answer *answer)
{
    for (guint left = waiters->length; left > 0 && waiters->head; left--) {
        const BeginWaiter *waiter = g_queue_pop_head_link(waiters)->data;
        waiter->answered(waiter->data, answer);
    }
}

static void send_away(void *data)
{
    Begin *begin = data;
    tell_all(&begin->leaving,
             &(Answer){ANSWER_FAILED,
                       .failure = begin->failure ? begin->failure : "the step begin was not done"});
}

static void let_leave(Begin *begin, BeginWaiter *waiter)
{
    g_queue_push_tail_link(&begin->leaving, &waiter->link);
    timer_set(&begin->timer, 0, send_away, begin);
}

static void hear_note(void *data, json_t *message)
{
    Begin *begin = data;
    const char *object = json_string_value(json_object_get(message, "object"));
    const json_t *note = json_object_get(message, "note");
    if (object && note && record_set_find(begin->mover->run->plan->view->objects, object, NULL))
        g_hash_table_insert(begin->notes, g_strdup(object), json_dumps(note, JSON_ENCODE_ANY));
}

static bool hear_need_of_end(void *data, const char *text)
{
    const RunMover *mover = ((Begin *)data)->mover;
    if (*text || !(mover->caller.mover->abilities & CAN_END))
        return false;
    mover->run->summary.ends_due = 1;
    if (!run_is_stopped(mover->run))
        run_record_summary(mover->run, mover->run->summary, NULL);
    return true;
}

static void start_step(Begin *begin);

static void on_answered(void *data, const Answer *answer)
{
    Begin *begin = data;
    if (answer->kind != ANSWER_FAILED && !begin->pledged) {
        begin->context = json_incref(answer->result);
        begin->took = clock_now() - begin->started - step_progress(&begin->step).waited;
        tell_all(&begin->waiting, answer);
        return;
    }
    step_release(&begin->step);
    g_hash_table_remove_all(begin->notes);
    if (!begin->pledged || !begin->pledged->is_stopped) {
        begin->failures += !answer->is_unreached;
        g_free(begin->failure);
        begin->failure = g_strdup(begin->pledged ? "the step begin timed out" : answer->failure);
    }
    if (!begin->pledged) {
        tell_all(&begin->waiting, answer);
        return;
    }
    let_leave(begin, g_steal_pointer(&begin->pledged));
    if (begin->waiting.length > 0)
        start_step(begin);
}

static void ask(Begin *begin, Request request)
{
    static const Hearing HEARINGS[] = {{"note", .hear_json = hear_note},
                                       {"need-end", .hear_text = hear_need_of_end},
                                       {NULL, NULL, NULL}};
    // All tasks depend on this one process, so it stays on this host if it may.
    const Entity *nearest = slots_nearest_agent(begin->mover->run->runs->slots);
    const bool is_local = nearest && entity_number(nearest, SETTING_LAUNCHER) == LAUNCHER_LOCAL;
    const BeginWaiter *first = begin->waiting.head->data;
    step_place(&begin->step, NULL, is_local ? nearest->record : first->agent,
               begin->mover->caller.mover->held);
    step_ask(&begin->step, (StepCall){request, "begin", HEARINGS, begin}, 0, on_answered);
}

static bool is_listed(const void *data, size_t position, const Plan *plan)
{
    const Drafting *drafting = data;
    return drafting->is_open[position] && drafting->utilities & UTILITY_BIT(plan->utility);
}

static void draft(void *data)
{
    Drafting *drafting = data;
    GString *text = request_open_list(drafting->head, "objects");
    request_add_objects(text, drafting->plan->view, drafting->plan->planner, drafting->memories,
                        is_listed, drafting);
    drafting->request = request_close_list(text);
}

static void on_drafted(void *data)
{
    g_autofree Drafting *drafting = data;
    Begin *begin = drafting->begin;
    run_plan_unref(drafting->plan);
    g_hash_table_unref(drafting->memories);
    g_free(drafting->is_open);
    if (begin)
        begin->drafting = NULL;
    if (begin && begin->waiting.length > 0)
        ask(begin, drafting->request);
    else
        request_clear(&drafting->request);
}

static void start_step(Begin *begin)
{
    const Run *run = begin->mover->run;
    if (begin->failures >= BEGIN_TRIES + run_job_number(run, SETTING_RETRIES)) {
        while (begin->waiting.head)
            let_leave(begin, g_queue_pop_head_link(&begin->waiting)->data);
        return;
    }
    const size_t count = run_task_count(run);
    begin->started = clock_now();
    begin->listed = (uint32_t)count - run->summary.counts[STATE_COMPLETED];
    Drafting *drafting = begin->drafting = g_new(Drafting, 1);
    *drafting =
        (Drafting){begin,
                   run_plan_ref(run->plan),
                   g_new(bool, count),
                   begin->mover->utilities,
                   .memories = g_hash_table_ref(memory_recall(begin->mover)),
                   .head = request_new_for_job("begin", run->plan->view, run->summary.number)};
    // The mover must know of failed tasks too, as others may be tied to them.
    for (size_t position = 0; position < count; position++)
        drafting->is_open[position] = task_state(&run->tasks[position]) != STATE_COMPLETED;
    background_compute(count, draft, on_drafted, drafting);
}

bool begin_await(Begin *begin, BeginWaiter *waiter)
{
    if (begin->context || !(begin->mover->caller.mover->abilities & CAN_BEGIN))
        return true;
    waiter->link.data = waiter;
    g_queue_push_tail_link(&begin->waiting, &waiter->link);
    if (!begin->drafting && !step_is_busy(&begin->step))
        start_step(begin);
    return false;
}

void begin_stop_waiting(Begin *begin, BeginWaiter *waiter)
{
    if (g_queue_link_index(&begin->waiting, &waiter->link) < 0)
        return;
    g_queue_unlink(&begin->waiting, &waiter->link);
    if (begin->waiting.length > 0 || begin->pledged || !step_is_busy(&begin->step)) {
        let_leave(begin, waiter);
        return;
    }
    begin->pledged = waiter;
    step_cancel(&begin->step);
}

int64_t begin_elapsed(const Begin *begin)
{
    if (begin->context)
        return INT64_MAX;
    return begin->waiting.length > 0 ? clock_now() - begin->started : 0;
}

int64_t begin_time_each(const Begin *begin)
{
    return MAX(begin->took, 0) / MAX(begin->listed, 1);
}

const char *begin_waits_for(const Begin *begin)
{
    const char *named = step_progress(&begin->step).waits_for;
    return named ? named : "its mover to look at all the job's objects";
}

void begin_add_context(const Begin *begin, json_t *request)
{
    if (begin->context)
        json_object_set(request, "context", begin->context);
}

const char *begin_note(const Begin *begin, const Record *object)
{
    return g_hash_table_lookup(begin->notes, record_name(object));
}
