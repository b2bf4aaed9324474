// The steps that copy one table: copy on one agent; prepare, share, finish and abort on several.
#include "engine/base/text.h"
#include "engine/movers/common/progress.h"
#include "engine/movers/common/reply.h"
#include "engine/movers/postgres/bandwidth.h"
#include "engine/movers/postgres/fetch.h"
#include "engine/movers/postgres/stage.h"
#include "engine/movers/postgres/steps.h"
#include "engine/movers/postgres/streams.h"
#include "engine/movers/postgres/sync.h"

enum {
    PAGE_BYTES = 8192,
};

// The first stream's sessions. Connecting would take most of the time of a small table.
static SessionPair kept;

typedef struct {
    const json_t *request;
    const json_t *systems;
    Arrival table;
    Transfer transfer;
    const char *ledger; // NULL without a stage
    int64_t whole_at;   // when the stage was last known to lack nothing
} Work;

typedef bool Action(Work *work, Response *response, GError **error);

SessionPair *copy_sessions(void)
{
    return &kept;
}

void copy_release(void)
{
    pair_close(&kept);
}

// Fills `shared`, or the stage if that is NULL.
static bool run_streams(Work *work, int64_t first, int64_t end, Intake *shared, GError **error)
{
    const Streams streams = {&work->transfer, work->systems, first, end, &kept, shared};
    return streams_run(&streams, &work->table.sent, error);
}

static void report_rows(const Arrival *table)
{
    reply("rows", json_integer(arrival_written(table)));
    json_t *memory = json_object_get(table->plan, "memory");
    if (memory)
        reply("memory", json_incref(memory));
    if (table->task.wants_checksum) {
        g_autoptr(json_t) checksum = checksum_to_json(table->sent.checksum);
        reply_text("checksum", json_string_value(checksum));
    }
}

static bool deliver_directly(Work *work, Delivery *delivery, GError **error)
{
    g_autoptr(Intake) intake = intake_new_direct(delivery, &work->table);
    work->table.sent = (Tally){0};
    progress_reset();
    return delivery_begin(delivery, error) &&
           run_streams(work, 0, work->table.recipe->streams, intake, error) &&
           intake_close(intake, work->table.sent.rows, error) && delivery_close(delivery, error);
}

// It never waits long for one side while it holds a lock on the other. Two jobs that copy in
// opposite directions would wait for each other.
static bool copy_directly(Work *work, GError **error)
{
    g_autoptr(GPtrArray) group = g_ptr_array_new();
    g_ptr_array_add(group, &work->table);
    g_auto(Backoff) backoff = {0};
    for (bool was_busy = false;; was_busy = true) {
        if (!pair_ensure(&kept, work->systems, error))
            return false;
        backoff.session = kept.target;
        g_auto(Delivery) delivery;
        g_autoptr(GError) failure = NULL;
        delivery_init(&delivery, &backoff, group, true);
        if ((!was_busy || delivery_await_lock(&delivery, &failure)) &&
            deliver_directly(work, &delivery, &failure))
            break;
        if (failure->code != ERROR_BUSY || !delivery_may_give_up(&delivery)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        copy_release();
    }
    report_rows(&work->table);
    return true;
}

// The target is checked now as well as later, to fail before the rows have travelled. An earlier
// attempt may have left a stage.
static bool create_stage(Work *work, GError **error)
{
    const Recipe *recipe = work->table.recipe;
    if (!pair_ensure_side(&kept, SIDE_TARGET, work->systems, error))
        return false;
    work->whole_at = g_get_monotonic_time();
    g_autofree char *script = sql_format(
        "SET LOCAL synchronous_commit = off; DROP TABLE IF EXISTS %s, %s; %s",
        recipe_sql(recipe, PART_STAGE), work->ledger, recipe_sql(recipe, PART_CREATE_STAGE));
    return (recipe->creates_table ||
            locks_run(kept.target, recipe_sql(recipe, PART_CHECK_TARGET), error)) &&
           session_run(kept.target, error, "%s", script);
}

static bool defer(const Work *work, Response *response)
{
    const Tally *sent = &work->table.sent;
    if (work->table.recipe->is_fetched)
        progress_report();
    // The end step works it out again.
    json_object_del(work->table.plan, "memory");
    response->word = "deferred";
    response->result = json_pack("{sI so sO*}", "rows", (json_int_t)sent->rows, "checksum",
                                 checksum_to_json(sent->checksum), "plan", work->table.plan);
    return true;
}

static bool conclude_stage(Work *work, Response *response, GError **error)
{
    Arrival *table = &work->table;
    if (!pair_ensure_side(&kept, SIDE_TARGET, work->systems, error) ||
        !session_run(kept.target, error, "%s", recipe_sql(table->recipe, PART_INDEX_STAGE)))
        return false;
    if (table->recipe->is_deferred)
        return defer(work, response);
    table->is_witnessed = !kept.target->is_pooled && kept.target->opened_at < work->whole_at;
    g_autoptr(GPtrArray) group = g_ptr_array_new();
    g_ptr_array_add(group, table);
    g_auto(Backoff) backoff = {.session = kept.target};
    g_auto(Delivery) delivery;
    delivery_init(&delivery, &backoff, group, false);
    if (!delivery_begin(&delivery, error) || !delivery_publish(&delivery, error))
        return false;
    report_rows(table);
    publish_tidy(kept.target, group);
    return true;
}

// For a sync that does not replace its table.
static bool keep_or_patch(Work *work, Response *response, GError **error)
{
    Arrival *table = &work->table;
    progress_report();
    if (table->recipe->is_deferred)
        return defer(work, response);
    g_autoptr(GPtrArray) group = g_ptr_array_new();
    g_ptr_array_add(group, table);
    g_autoptr(json_t) request = json_copy((json_t *)work->systems);
    json_object_set(request, "context", json_object_get(work->request, "context"));
    const Arrival *culprit = NULL;
    // Most tables are kept, and only their sequences may have to move.
    const bool is_done =
        table->is_kept && !table->task.wants_checksum
            ? pair_ensure_side(&kept, SIDE_TARGET, work->systems, error) &&
                  session_run(kept.target, error, "%s", recipe_sql(table->recipe, PART_COUNTERS))
            : fetch_and_publish(&kept, request, group, &culprit, error);
    if (!is_done)
        return false;
    progress_report();
    report_rows(table);
    return true;
}

static bool is_kept_or_patched(const Work *work)
{
    return work->table.is_kept || arrival_is_gathered(&work->table);
}

static void log_remarks(const Recipe *recipe)
{
    g_auto(GStrv) lines = g_strsplit(recipe_sql(recipe, PART_REMARKS), "\n", 0);
    for (char **line = lines; *line && **line; line++)
        reply_log("%s", *line);
}

static void report_used(const Work *work, int64_t target_sessions)
{
    reply_used(&work->table.task, work->table.recipe->streams, target_sessions);
}

// A stage reaches an existing table through one INSERT, which alone takes longer than one COPY. So
// the streams of one agent share a session on the target, unless one connection is too slow. And
// one stream keeps that session busy, if its own link is fast and it has no rows to leave out. It
// also keeps the rows in their order, from which indexes are built more quickly.
static bool choose_road(const Work *work, bool *is_staged, GError **error)
{
    Recipe *recipe = work->table.recipe;
    const Assignment *task = &work->table.task;
    *is_staged = recipe->is_deferred || recipe_stage_becomes_table(recipe) ||
                 arrival_is_patched(&work->table);
    if (*is_staged || recipe->streams == 1 || !kept.source ||
        MAX(task->size, recipe->pages * PAGE_BYTES) < BANDWIDTH_PROBE_BYTES)
        return true;
    Bandwidth links;
    g_autoptr(PGresult) may_stage = session_query(
        kept.target, error, "SELECT has_schema_privilege(%L, 'CREATE')", task->target_database);
    if (!may_stage || !bandwidth_probe(kept, &links, error))
        return false;
    *is_staged = links.is_low[SIDE_TARGET] && result_flag(may_stage, 0, 0) && work->ledger;
    if (!*is_staged && !links.is_low[SIDE_SOURCE] && !recipe_has(recipe, PART_WHERE))
        recipe->streams = 1;
    return true;
}

static bool copy_whole(Work *work, Response *response, GError **error)
{
    const Recipe *recipe = work->table.recipe;
    bool is_staged = false;
    log_remarks(recipe);
    if (recipe->is_fetched || is_kept_or_patched(work)) {
        report_used(work, 1);
        return recipe->is_fetched ? defer(work, response) : keep_or_patch(work, response, error);
    }
    if (!pair_ensure(&kept, work->systems, error) || !choose_road(work, &is_staged, error))
        return false;
    report_used(work, is_staged ? recipe->streams : 1);
    if (!is_staged) {
        work->ledger = NULL;
        return copy_directly(work, error);
    }
    return create_stage(work, error) && run_streams(work, 0, recipe->streams, NULL, error) &&
           conclude_stage(work, response, error);
}

// A table that is fetched or too small to divide has no stage. Then only finish has anything to do.
static bool prepare_shares(Work *work, Response *response, GError **error)
{
    response->result = json_incref(work->table.plan);
    log_remarks(work->table.recipe);
    report_used(work, work->table.recipe->streams);
    return !work->ledger ||
           (create_stage(work, error) &&
            session_run(kept.target, error,
                        "CREATE UNLOGGED TABLE %s (streams int8, copied_rows int8, checksum int8)",
                        work->ledger));
}

static bool copy_share(Work *work, Response *response G_GNUC_UNUSED, GError **error)
{
    const json_t *share = json_object_get(work->request, "share");
    const int64_t first = field_number(share, "first_stream");
    const int64_t end =
        MIN(first + field_number(share, "data_streams"), work->table.recipe->streams);
    return !work->ledger || first >= end ||
           (run_streams(work, first, end, NULL, error) &&
            session_run(kept.target, error, "INSERT INTO %s VALUES (%s, %s, %L)", work->ledger,
                        text_number(end - first).text, text_number(work->table.sent.rows).text,
                        text_number((int64_t)work->table.sent.checksum).text));
}

static bool finish_shares(Work *work, Response *response, GError **error)
{
    if (is_kept_or_patched(work))
        return keep_or_patch(work, response, error);
    if (!work->ledger)
        return work->table.recipe->is_fetched ? defer(work, response) : copy_directly(work, error);
    if (!pair_ensure_side(&kept, SIDE_TARGET, work->systems, error))
        return false;
    g_autoptr(PGresult) shares =
        session_query(kept.target, error, "TABLE %s; DROP TABLE %s", work->ledger, work->ledger);
    if (!shares)
        return false;
    int64_t streams = 0;
    for (int row = 0; row < PQntuples(shares); row++) {
        streams += result_number(shares, row, 0);
        tally_add(&work->table.sent,
                  (Tally){result_number(shares, row, 1), (uint64_t)result_number(shares, row, 2)});
    }
    if (streams != work->table.recipe->streams)
        return REFUSE(error, EIO, "target: staged rows are gone, as after a crash of the server");
    work->whole_at = g_get_monotonic_time();
    return conclude_stage(work, response, error);
}

static void drop_stage(const Work *work)
{
    g_autoptr(GPtrArray) stages = g_ptr_array_new();
    g_ptr_array_add(stages, (void *)recipe_sql(work->table.recipe, PART_STAGE));
    // Closing rolls back, and makes room for the session that cleans up.
    copy_release();
    if (work->ledger)
        stages_abandon(work->systems, stages);
}

static bool abort_shares(Work *work, Response *response G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    drop_stage(work);
    return true;
}

static bool perform(Action *action, const json_t *request, Response *response, GError **error)
{
    g_autoptr(Recipe) recipe = recipe_from_note(json_object_get(request, "note"), error);
    Work work = {request, json_object_get(request, "task"), .table.recipe = recipe};
    if (!recipe || !assignment_read(work.systems, &work.table.task, error))
        return false;
    // dmfs gives a task fewer sessions than it planned where max_sessions leaves no more.
    recipe->streams = MIN(recipe->streams, assignment_streams(&work.table.task));
    work.transfer = (Transfer){recipe, .context = json_object_get(request, "context")};
    if (recipe->is_deferred)
        reply("target-unchanged", NULL);
    const bool chooses =
        work.table.task.is_sync && (action == copy_whole || action == prepare_shares);
    g_autoptr(json_t) plan =
        chooses ? sync_choose(&work.table, &kept, work.systems, work.transfer.context, error)
                : json_incref(json_object_get(request, "prepared"));
    if (chooses && !plan) {
        copy_release();
        return false;
    }
    sync_adopt(&work.table, plan);
    g_autofree char *ledger =
        recipe_has(recipe, PART_STAGE) ? stage_ledger(recipe_sql(recipe, PART_STAGE)) : NULL;
    work.ledger = ledger;

    progress_reset();
    if (action(&work, response, error))
        return true;
    // Other shares may still be filling the stage; abort will drop it.
    if (action == copy_share)
        copy_release();
    else
        drop_stage(&work);
    return false;
}

bool step_copy(const json_t *request, Response *response, GError **error)
{
    return perform(copy_whole, request, response, error);
}

bool step_prepare(const json_t *request, Response *response, GError **error)
{
    return perform(prepare_shares, request, response, error);
}

bool step_share(const json_t *request, Response *response, GError **error)
{
    return perform(copy_share, request, response, error);
}

bool step_finish(const json_t *request, Response *response, GError **error)
{
    return perform(finish_shares, request, response, error);
}

bool step_abort(const json_t *request, Response *response, GError **error)
{
    return perform(abort_shares, request, response, error);
}
