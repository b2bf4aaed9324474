// What `begin` decides for each group of tables that are published together.
#include "engine/movers/postgres/ties.h"

#include "engine/base/text.h"
#include "engine/movers/postgres/bandwidth.h"

enum {
    LOCKS_OF_A_KEY = 5, // dropping it locks it and its four triggers
    // The server's table of locks can grow into spare shared memory, of which there is about this
    // much, and more with a larger table.
    SPARE_LOCKS = 8000,
    STAGE_BYTES = 256 << 10, // making a stage takes as long as copying so much
};

static const char LOCK_ROOM[] =
    "SELECT current_setting('max_locks_per_transaction')::int, sum(setting::int) FROM pg_settings"
    " WHERE name IN ('max_connections', 'max_prepared_transactions', 'max_worker_processes',"
    "                'max_wal_senders', 'autovacuum_max_workers')";

// Each of these gives a number for the families of tables that have one.
// clang-format off
static const char KEY_COUNTS[] =
    "SELECT " SQL_FAMILY("conrelid") ", count(*) FROM pg_constraint WHERE contype = 'f' GROUP BY 1";
static const char ESTIMATED_BYTES[] =
    "SELECT " SQL_FAMILY("oid") ", sum(relpages) * current_setting('block_size')::int"
    " FROM pg_class WHERE relkind = 'r' AND relpages > 0 GROUP BY 1";
static const char OWNED_BY_OTHERS[] =
    "SELECT " SQL_FAMILY("oid") ", count(*) FROM pg_class"
    " WHERE relkind IN ('r', 'p') AND NOT pg_has_role(relowner, 'USAGE') GROUP BY 1";
// clang-format on

static GHashTable *read_numbers(Session *session, const char *query, GError **error)
{
    g_autoptr(PGresult) result = session_query(session, error, "%s", query);
    GHashTable *numbers = result ? g_hash_table_new(NULL, NULL) : NULL;
    for (int row = 0; row < PQntuples(result); row++)
        g_hash_table_insert(numbers, GUINT_TO_POINTER(result_number(result, row, 0)),
                            GSIZE_TO_POINTER(result_number(result, row, 1)));
    return numbers;
}

static int64_t number_of(GHashTable *numbers, const Table *table)
{
    return (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(numbers, GUINT_TO_POINTER(table->family)));
}

// An array of Moves for each group.
static GPtrArray *find_groups(const Inventory *inventory)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) rest = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < inventory->moves->len; i++) {
        Move *move = inventory->moves->pdata[i];
        g_hash_table_insert(rest, (void *)move->task.object, move);
    }
    for (guint i = 0; i < inventory->moves->len; i++) {
        Move *first = inventory->moves->pdata[i];
        if (!first->is_deferred || !g_hash_table_remove(rest, first->task.object))
            continue;
        GPtrArray *group = g_ptr_array_new();
        g_ptr_array_add(groups, group);
        g_ptr_array_add(group, first);
        for (guint j = 0; j < group->len; j++) {
            GHashTableIter ties;
            g_hash_table_iter_init(&ties, ((const Move *)group->pdata[j])->ties);
            for (void *name = NULL, *tied = NULL; g_hash_table_iter_next(&ties, &name, NULL);) {
                if (g_hash_table_steal_extended(rest, name, NULL, &tied))
                    g_ptr_array_add(group, tied);
            }
        }
    }
    return groups;
}

// At least so many. A group that only just needs too many fails when it is published.
static int64_t count_locks(const GPtrArray *group, GHashTable *keys)
{
    int64_t locks = 0;
    for (guint i = 0; i < group->len; i++) {
        const Move *move = group->pdata[i];
        locks += move_layout(move)->relations->len;
        if (move->target.kind != RELATION_MISSING && move->task.mode == TASK_REPLACE &&
            move->target.family == move->target.oid)
            locks += LOCKS_OF_A_KEY * number_of(keys, &move->target);
    }
    return locks;
}

bool ties_check_locks(Inventory *inventory, GError **error)
{
    g_autoptr(GPtrArray) groups = find_groups(inventory);
    if (groups->len == 0)
        return true;
    g_autoptr(GHashTable) keys = read_numbers(inventory->target, KEY_COUNTS, error);
    g_autoptr(PGresult) room =
        keys ? session_query(inventory->target, error, "%s", LOCK_ROOM) : NULL;
    for (guint i = 0; room && i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        const int64_t sessions = result_number(room, 0, 1);
        const int64_t planned = result_number(room, 0, 0) * sessions;
        const int64_t locks = count_locks(group, keys);
        for (guint j = 0; locks > planned + MAX(planned / 2, SPARE_LOCKS) && j < group->len; j++) {
            Move *move = group->pdata[j];
            // Twice as many leaves room for TOAST tables, new indexes and other sessions.
            if (!move->error)
                error_set(&move->error, ERROR_FINAL_FOR_TASK,
                          "target: publishing the %u tables that foreign keys tie together takes "
                          "more than %s locks; raise its max_locks_per_transaction to %s",
                          group->len, text_number(locks).text,
                          text_number(2 * locks / sessions + 1).text);
        }
    }
    return room != NULL;
}

// Rows that come table by table need all the foreign keys among them to be lifted.
static bool can_fetch(const GPtrArray *group, GHashTable *others)
{
    for (guint i = 0; i < group->len; i++) {
        const Move *move = group->pdata[i];
        if (assignment_keeps_rows(&move->task) || number_of(others, &move->target) > 0 ||
            move->target.family != move->target.oid)
            return false;
    }
    return true;
}

// A condition or a view may take any time, and should not do that under the target's locks.
static bool reads_quickly(const Move *move)
{
    return !move->error && move->target.kind != RELATION_MISSING && !move->task.where &&
           !move->source.unreadable &&
           (move->source.kind == RELATION_TABLE || move->source.kind == RELATION_PARTITIONED);
}

static void add_candidates(const GPtrArray *group, GHashTable *sizes, GPtrArray *candidates)
{
    const guint first = candidates->len;
    int64_t cost = 0;
    for (guint i = 0; i < group->len; i++) {
        Move *move = group->pdata[i];
        if (!reads_quickly(move) || move->is_untouched)
            continue;
        move->bytes = MAX(move->task.size, number_of(sizes, &move->source));
        cost += move->bytes + STAGE_BYTES;
        g_ptr_array_add(candidates, move);
    }
    // Staging these takes no longer than finding out about the link.
    if (cost < BANDWIDTH_PROBE_BYTES)
        g_ptr_array_set_size(candidates, (gint)first);
}

// Whether that is needed. Its subscribers can follow only if the whole group is truncated.
static bool fetch_to_freeze(const Inventory *inventory, const GPtrArray *group)
{
    bool is_needed = false;
    for (guint i = 0; i < group->len; i++)
        is_needed |= move_must_freeze(inventory, group->pdata[i]);
    for (guint i = 0; is_needed && i < group->len; i++) {
        Move *move = group->pdata[i];
        move->is_fetched = !move->error && move->target.kind != RELATION_MISSING;
        move->bytes = move->task.size;
    }
    return is_needed;
}

// A feeder has no snapshot for the whole run. But it reads all that is fetched at one moment, so
// that the keys among those tables hold.
static void fetch_fed(const GPtrArray *group)
{
    for (guint i = 0; group->len > 1 && i < group->len; i++) {
        Move *move = group->pdata[i];
        move->is_fetched = move->target.kind != RELATION_MISSING && move->streams == 1;
        move->bytes = move->task.size;
    }
}

// An INSERT from a stage takes longer than a COPY from a source that is near. So there a stage adds
// to the whole time, and to the time for which the target is locked.
bool ties_choose_fetched(Inventory *inventory, GError **error)
{
    g_autoptr(GPtrArray) groups = find_groups(inventory);
    // In one database, the locks for publishing could shut out the reading.
    if (groups->len == 0 || inventory->is_one_database)
        return true;
    g_autoptr(GHashTable) others = read_numbers(inventory->target, OWNED_BY_OTHERS, error);
    if (others && !inventory->source) {
        for (guint i = 0; i < groups->len; i++) {
            if (can_fetch(groups->pdata[i], others) &&
                !fetch_to_freeze(inventory, groups->pdata[i]))
                fetch_fed(groups->pdata[i]);
        }
        return true;
    }
    g_autoptr(GHashTable) sizes =
        others ? read_numbers(inventory->source, ESTIMATED_BYTES, error) : NULL;
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    for (guint i = 0; sizes && i < groups->len; i++) {
        if (can_fetch(groups->pdata[i], others) && !fetch_to_freeze(inventory, groups->pdata[i]))
            add_candidates(groups->pdata[i], sizes, candidates);
    }
    Bandwidth links = {0};
    if (!sizes ||
        (candidates->len > 0 &&
         !bandwidth_probe((SessionPair){inventory->source, inventory->target}, &links, error)))
        return false;
    for (guint i = 0; i < candidates->len; i++)
        ((Move *)candidates->pdata[i])->is_fetched =
            !links.is_low[SIDE_SOURCE] && !links.is_low[SIDE_TARGET];
    return true;
}
