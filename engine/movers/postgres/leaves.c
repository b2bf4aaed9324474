// Pairs the partitions that hold the rows of a table on the two sides.
#include "engine/movers/postgres/leaves.h"

#include "engine/base/text.h"
#include "engine/movers/postgres/peek.h"

// Leaves with the same bounds, all the way down, almost always take the same rows. The target
// checks each row against its own.
#define LEAVES                                                                                     \
    "SET LOCAL TimeZone = 'UTC'; WITH RECURSIVE part(oid, kind, bounds) AS ("                      \
    "  SELECT %L::regclass::oid, 'p'::\"char\", '' COLLATE \"C\""                                  \
    "  UNION ALL SELECT c.oid, relkind, md5(bounds || pg_get_expr(relpartbound, 0))"               \
    "  FROM part JOIN pg_inherits ON inhparent = part.oid JOIN pg_class c ON c.oid = inhrelid"     \
    "), leaf AS (SELECT * FROM part WHERE kind <> 'p') "

// A leaf may have other defaults than its table.
static bool has_own_columns(const Move *move)
{
    for (guint i = 0; i < move->target.columns->len; i++) {
        const Column *column = &g_array_index(move->target.columns, Column, i);
        if (!column->is_generated && !table_column(&move->source, column->name))
            return true;
    }
    return false;
}

void leaves_describe(const Inventory *inventory)
{
    for (guint i = 0; i < inventory->moves->len; i++) {
        Move *move = inventory->moves->pdata[i];
        if (move->error || move->task.mode != TASK_REPLACE || move->source.unreadable ||
            move->source.kind != RELATION_PARTITIONED ||
            move->target.kind != RELATION_PARTITIONED || has_own_columns(move))
            continue;
        g_autoptr(PGresult) leaves =
            peek(inventory->source, NULL,
                 WAIT_BRIEFLY LEAVES
                 "SELECT string_agg(concat('(', oid, ',', quote_literal(bounds), ')'), ',')"
                 " FROM leaf HAVING sum(pg_relation_size(oid)) > %s",
                 move->source.quoted,
                 text_number(move_must_freeze(inventory, move) ? -1 : DELETED_BYTES).text);
        move->leaves = PQntuples(leaves) > 0 ? result_text(leaves, 0, 0) : NULL;
    }
}

bool leaves_pair(const Group *group, GError **error)
{
    json_object_clear(group->leaves);
    for (guint i = 0; i < group->arrivals->len; i++) {
        const Arrival *arrival = group_arrival(group, i);
        const char *table = recipe_sql(arrival->recipe, PART_TARGET);
        if (arrival->task.mode != TASK_REPLACE || !recipe_has(arrival->recipe, PART_LEAVES))
            continue;
        g_autoptr(PGresult) pairs = session_query(
            group->target, error,
            LEAVES
            "SELECT json_object_agg(source, oid::regclass) FROM (VALUES %s) v(source, bounds)"
            " LEFT JOIN leaf USING (bounds) HAVING bool_and(coalesce(kind = 'r'"
            "  AND oid IN (SELECT relid FROM pg_partition_tree(%L))"
            "  AND has_table_privilege(oid, 'INSERT') AND NOT row_security_active(oid)"
            "  AND (SELECT has_schema_privilege(relnamespace, 'USAGE') FROM pg_class c"
            "       WHERE c.oid = leaf.oid), false)); SET LOCAL TimeZone TO DEFAULT",
            table, recipe_sql(arrival->recipe, PART_LEAVES), table);
        if (!pairs)
            return false;
        if (PQntuples(pairs) > 0)
            json_object_set_new(group->leaves, table, json_loads(PQgetvalue(pairs, 0, 0), 0, NULL));
    }
    return true;
}
