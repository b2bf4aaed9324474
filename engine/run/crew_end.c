// The step end: tasks whose rows are staged are published together, or cleaned up.
#include "engine/base/text.h"
#include "engine/run/crew.h"
#include "engine/run/job_log.h"

typedef struct {
    size_t position;
    char json[];
} Deferred;

void crew_defer(Crew *crew, size_t position, const Record *agent, const char *task,
                const char *result)
{
    g_autofree char *json = g_strdup_printf("{\"task\": %s, \"result\": %s}", task, result);
    Deferred *deferred = g_malloc(sizeof *deferred + strlen(json) + 1);
    deferred->position = position;
    memcpy(deferred->json, json, strlen(json) + 1);
    g_hash_table_insert(crew->deferred, (char *)record_name(run_object(crew->run, position)),
                        deferred);
    g_free(crew->last_agent);
    crew->last_agent = record_copy(agent);
    crew->needs_slot = crew->needs_slot || crew->run->tickets[position].demand.slot;
}

static void settle(Crew *crew, const char *object, State state, const char *error)
{
    const Deferred *deferred = g_hash_table_lookup(crew->deferred, object);
    if (!deferred)
        return;
    Task task = crew->run->tasks[deferred->position];
    task.state = state;
    task.is_staged = false;
    task.error = error;
    if (error)
        job_log_say(crew->run->runner->log, crew->run->job, object, "%s: %s", state_name(state),
                    error);
    run_record(crew->run, deferred->position, task, NULL, NULL);
    g_hash_table_remove(crew->deferred, object);
}

static void on_settled(void *data, json_t *message)
{
    const char *object = json_string_value(json_object_get(message, "object"));
    const json_t *error = json_object_get(message, "error");
    if (!object)
        return;
    if (!error || json_is_null(error)) {
        settle(data, object, STATE_COMPLETED, NULL);
        return;
    }
    const char *text = json_string_length(error) > 0 ? json_string_value(error) : NO_REASON;
    g_autoptr(GString) printable = g_string_new(NULL);
    text_append_printable(printable, text, strnlen(text, LONGEST_FAILURE));
    settle(data, object, STATE_FAILED, printable->str);
}

static void settle_rest(Crew *crew, const char *failure, bool is_in_doubt)
{
    const char *cause = crew->run->is_stopped ? NULL : failure;
    g_autoptr(GList) rest = g_hash_table_get_values(crew->deferred);
    for (const GList *link = rest; link; link = link->next) {
        const Order order = run_order(crew->run, ((const Deferred *)link->data)->position);
        g_autofree char *warning = is_in_doubt ? order_warning(&order, cause) : NULL;
        settle(crew, record_name(order.object), cause ? STATE_FAILED : STATE_CANCELLED,
               warning ? warning : cause);
    }
    admission_release(crew->run->runner, &crew->ticket);
    admission_dispatch(crew->run->runner);
}

static void on_closed(void *data, Worker *worker, Answer answer, const char *text)
{
    Crew *crew = data;
    Run *run = crew->run;
    const bool goes_elsewhere = !run->is_stopped && worker_has_stand_in(worker) &&
                                ++crew->unreached < run->runner->scheduler.stations.length;
    const bool is_in_doubt =
        crew->is_publishing && answer == ANSWER_FAILED && worker_is_in_doubt(worker);
    g_clear_handle_id(&crew->close_timer, g_source_remove);
    g_clear_pointer(&crew->closer, worker_free);
    if (goes_elsewhere) {
        job_log_say(run->runner->log, run->job, "end", "failed, and will be tried again: %s", text);
        admission_release(run->runner, &crew->ticket);
    } else {
        settle_rest(crew,
                    crew->is_overdue          ? "publishing it timed out"
                    : answer == ANSWER_FAILED ? text
                                              : "the mover did not publish it",
                    is_in_doubt);
    }
    run_end_if_over(run);
}

static gboolean on_close_overdue(void *data)
{
    Crew *crew = data;
    crew->close_timer = 0;
    crew->is_overdue = true;
    worker_kill(crew->closer);
    return G_SOURCE_REMOVE;
}

static void ask_to_end(Crew *crew, const Record *agent)
{
    const Run *run = crew->run;
    g_autoptr(GError) error = NULL;
    crew->closer = crew_hire(crew, agent, &error);
    if (!crew->closer) {
        settle_rest(crew, error->message, false);
        return;
    }
    g_autoptr(GString) request = request_new("end");
    request_add_job(request, run->frozen->view, run->summary.number);
    crew_add_context(crew, NULL, request);
    crew->is_publishing = !run->is_stopped;
    request_add_json(request, "publish", crew->is_publishing ? "true" : "false");
    request_add_json(request, "deferred", "[");
    g_autoptr(GList) all = g_hash_table_get_values(crew->deferred);
    for (const GList *link = all; link; link = link->next)
        text_append(g_string_append(request, link->prev ? ", " : ""),
                    ((Deferred *)link->data)->json);
    // What is only cleaned up is not completed, whatever the mover says of it.
    worker_ask(crew->closer, g_string_append(request, "]}")->str,
               (Call){"end", run->is_stopped ? NULL : "settled", on_settled, on_closed, crew});

    const int64_t seconds =
        run->is_stopped ? CLEAN_UP_SECONDS
                        : run_job_number(run, SETTING_TIMEOUT) * g_hash_table_size(crew->deferred);
    if (seconds > 0)
        crew->close_timer =
            g_timeout_add((guint)MIN(seconds * 1000, G_MAXUINT), on_close_overdue, crew);
}

static void admit(Ticket *ticket)
{
    Crew *crew = ticket_party(ticket)->owner;
    const AgentStation *station = ticket->stations->pdata[0];
    ask_to_end(crew, site_get(crew->run->runner->site, station->id)->record);
}

static Claimant describe(const Ticket *ticket)
{
    const Run *run = ((Crew *)ticket_party(ticket)->owner)->run;
    return (Claimant){run->changed, .job = record_name(run->frozen->view->job),
                      .object = "(publishing)"};
}

bool crew_close(Crew *crew)
{
    Run *run = crew->run;
    if (crew->closer || crew->ticket.state != TICKET_IDLE)
        return true;
    if (g_hash_table_size(crew->deferred) == 0)
        return false;
    if (run->is_stopped) {
        ask_to_end(crew, crew->last_agent);
        return true;
    }
    crew->party = (Party){{.priority = run->parties[0].line.priority}, admit, describe, crew};
    crew->ticket.demand = (Demand){
        .pools = {&run->pools[SIDE_SOURCE]->pool, &run->pools[SIDE_TARGET]->pool},
        .sessions[SIDE_TARGET] = 1,
        .stations = 1,
        .slot = crew->needs_slot,
    };
    scheduler_add(&run->runner->scheduler, &crew->party.line, &crew->ticket);
    admission_dispatch(run->runner);
    return true;
}

void crew_stop(Crew *crew)
{
    if (crew->closer)
        worker_kill(crew->closer);
    else
        admission_release(crew->run->runner, &crew->ticket);
}
