// Publishes a group some of whose tables have no stage: their rows are read as they are needed.
#include "engine/movers/postgres/fetch.h"

#include "engine/movers/common/progress.h"
#include "engine/movers/common/reply.h"
#include "engine/movers/postgres/gather.h"
#include "engine/movers/postgres/memory.h"
#include "engine/movers/postgres/unchanged.h"

enum {
    ERROR_SOURCE_BUSY = EAGAIN,
    LOCKS_AT_ONCE = 500,
    TABLES_AT_ONCE = 100, // each is locked, with its indexes
};

typedef struct {
    Session *source;
    const json_t *context;
} Fetching;

static bool copy_table(Delivery *delivery, guint place, GError **error)
{
    const Fetching *fetching = delivery->fetch_data;
    Arrival *arrival = group_arrival(&delivery->group, place);
    const Transfer transfer = {arrival->recipe, fetching->context,
                               .stays_open = arrival_is_gathered(arrival)};
    if (arrival_is_gathered(arrival)) {
        const Sides sides = {
            {fetching->source, delivery->group.target}, transfer, .holds_target = true};
        return gather_patch(&delivery->group, place, &sides, error);
    }
    g_autoptr(Intake) intake = intake_new_direct(delivery, arrival);
    arrival->sent = (Tally){0};
    return relay_run(&transfer, 0, fetching->source, intake, &arrival->sent, error) &&
           intake_close(intake, arrival->sent.rows, error);
}

static bool fetch_table(Delivery *delivery, guint place, GError **error)
{
    Arrival *arrival = group_arrival(&delivery->group, place);
    g_autofree char *doing = g_strdup_printf("the rows of %s, table %u of %u", arrival->task.object,
                                             place + 1, delivery->group.arrivals->len);
    // The others of a group wait for this table. To say so of a lone one would hide its own work.
    reply_text("waiting", delivery->group.arrivals->len > 1 ? doing : "");
    const int64_t bytes_before = progress_bytes();
    const bool is_fetched = copy_table(delivery, place, error);
    arrival->bytes = progress_bytes() - bytes_before;
    delivery->culprit = is_fetched ? NULL : arrival;
    // The target may be in the middle of a COPY, so a savepoint is of no use.
    if (!is_fetched && (*error)->code == ERROR_BUSY)
        (*error)->code = ERROR_SOURCE_BUSY;
    reply_text("waiting", "");
    return is_fetched;
}

static bool fetch_all(Delivery *delivery, GError **error)
{
    for (guint i = 0; i < delivery->group.arrivals->len; i++) {
        if (group_arrival(&delivery->group, i)->recipe->is_fetched &&
            !fetch_table(delivery, i, error))
            return false;
    }
    return true;
}

// Ends the source's transaction, which has read the tables of these recipes, and forgets them.
static bool confirm(Delivery *delivery, GPtrArray *read, GError **error)
{
    Session *source = ((const Fetching *)delivery->fetch_data)->source;
    const Recipe *const *recipes = (const Recipe *const *)read->pdata;
    if (read->len == 0 || !session_is_in_transaction(source)) {
        g_ptr_array_set_size(read, 0);
        return true;
    }
    g_autoptr(GString) script = g_string_new(NULL);
    unchanged_append_end(script, recipes, read->len);
    const char *changed = NULL;
    if (session_send(source, script->str, error) &&
        unchanged_await(source, recipes, read->len, NULL, &changed, error)) {
        g_ptr_array_set_size(read, 0);
        return true;
    }
    for (guint i = 0; i < delivery->group.arrivals->len; i++) {
        const Arrival *arrival = group_arrival(&delivery->group, i);
        if (read->len == 1 ? arrival->recipe == recipes[0]
                           : g_strcmp0(recipe_sql(arrival->recipe, PART_SOURCE), changed) == 0)
            delivery->culprit = arrival;
    }
    return false;
}

// To confirm a small table takes as long as to gather it, so plain ones share a transaction.
static bool gather_all(Delivery *delivery, GError **error)
{
    g_autoptr(GPtrArray) read = g_ptr_array_new();
    g_string_chunk_clear(delivery->group.kept);
    delivery->group.kept_bytes = 0;
    if (!memories_review(&delivery->group, error))
        return false;
    for (guint i = 0; i < delivery->group.arrivals->len; i++) {
        const Arrival *arrival = group_arrival(&delivery->group, i);
        const bool is_plain = arrival->recipe->is_plain;
        if (!arrival_is_gathered(arrival))
            continue;
        if ((!is_plain || read->len == TABLES_AT_ONCE) && !confirm(delivery, read, error))
            return false;
        g_ptr_array_add(read, arrival->recipe);
        if (!fetch_table(delivery, i, error) || (!is_plain && !confirm(delivery, read, error)))
            return false;
    }
    return confirm(delivery, read, error);
}

static bool is_read(const Arrival *arrival)
{
    return arrival->recipe->is_fetched || arrival_is_gathered(arrival);
}

// So that the target is not locked for rows that cannot come. To keep all these locks could take
// more of them than the source has.
static bool await_source(SessionPair *sessions, const json_t *request, const GPtrArray *arrivals,
                         GError **error)
{
    for (guint first = 0; first < arrivals->len && !feeder_installed(); first += LOCKS_AT_ONCE) {
        g_autoptr(GString) tables = g_string_new(NULL);
        for (guint i = first; i < MIN(first + LOCKS_AT_ONCE, arrivals->len); i++) {
            const Arrival *arrival = arrivals->pdata[i];
            if (is_read(arrival))
                g_string_append(sql_separate(tables, ","),
                                recipe_sql(arrival->recipe, PART_SOURCE));
        }
        if (tables->len == 0)
            continue;
        if (!pair_ensure(sessions, request, error))
            return false;
        // Any other failure comes again in that table's turn, where it is plain whose it is.
        g_autofree char *script = sql_format("LOCK %s IN ACCESS SHARE MODE", tables->str);
        locks_run(sessions->source, script, NULL);
    }
    return true;
}

bool fetch_and_publish(SessionPair *sessions, const json_t *request, GPtrArray *arrivals,
                       const Arrival **culprit, GError **error)
{
    for (;;) {
        if (!await_source(sessions, request, arrivals, error) ||
            !pair_ensure_side(sessions, SIDE_TARGET, request, error))
            return false;
        g_autoptr(GError) failure = NULL;
        g_auto(Backoff) backoff = {.session = sessions->target};
        g_auto(Delivery) delivery;
        delivery_init(&delivery, &backoff, arrivals, false);
        delivery.gather = gather_all;
        delivery.fetch = fetch_all;
        delivery.fetch_data = &(Fetching){sessions->source, json_object_get(request, "context")};
        if (delivery_begin(&delivery, &failure) && delivery_publish(&delivery, &failure))
            return true;
        if (failure->code != ERROR_SOURCE_BUSY) {
            *culprit = delivery.culprit;
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        pair_close(sessions);
    }
}
