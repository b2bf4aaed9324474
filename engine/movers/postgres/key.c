// The key by which the modes merge and sync tell which row takes the place of which.
#include "engine/movers/postgres/key.h"

#include "engine/base/text.h"
#include "engine/movers/postgres/pair.h"
#include "engine/movers/postgres/peek.h"

enum {
    FIELD_PLACE,
    FIELD_NAME,
    FIELD_IS_PRIMARY, // null for an identity column
};

// The columns of each table's best key, and those that are GENERATED ALWAYS AS IDENTITY.
static const char KEYS[] =
    "SET LOCAL enable_seqscan = off;"
    "WITH wanted(n, oid) AS (VALUES %s) SELECT n, attname, indisprimary FROM wanted, LATERAL ("
    "  SELECT indisprimary, (indkey::int2[])[:indnkeyatts - 1] AS numbers FROM pg_index"
    "  WHERE indrelid = oid AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL"
    "    AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = indrelid AND NOT attnotnull"
    "                    AND attnum = ANY ((indkey::int2[])[:indnkeyatts - 1]))"
    "  ORDER BY indisprimary DESC, indnkeyatts, indexrelid LIMIT 1"
    ") best JOIN pg_attribute ON attnum = ANY (numbers) WHERE attrelid = oid "
    "UNION ALL SELECT n, attname, NULL FROM wanted JOIN pg_attribute ON attrelid = oid"
    "  WHERE attidentity = 'a' AND NOT attisdropped";

static bool needs_key(const Move *move)
{
    return !move->error && (move->task.mode == TASK_MERGE || move->task.is_sync);
}

static Column *column_at(const Table *table, guint place)
{
    return &g_array_index(table->columns, Column, place);
}

static bool read_keys(Side side, void *data, GError **error)
{
    const Inventory *inventory = data;
    Session *session = side == SIDE_SOURCE ? inventory->source : inventory->target;
    g_autoptr(GString) values = g_string_new(NULL);
    for (guint i = 0; session && i < inventory->moves->len; i++) {
        const Move *move = inventory->moves->pdata[i];
        const Table *table = side == SIDE_SOURCE ? &move->source : &move->target;
        if (needs_key(move))
            sql_append(sql_separate(values, ","), "(%s,%s::oid)", text_number(i).text,
                       text_number(table->oid).text);
    }
    if (values->len == 0)
        return true;
    g_autoptr(PGresult) keys = peek(session, error, KEYS, values->str);
    for (int row = 0; row < PQntuples(keys); row++) {
        Move *move = inventory->moves->pdata[result_number(keys, row, FIELD_PLACE)];
        const Table *table = side == SIDE_SOURCE ? &move->source : &move->target;
        Column *column = (Column *)table_column(table, result_text(keys, row, FIELD_NAME));
        if (column && PQgetisnull(keys, row, FIELD_IS_PRIMARY))
            column->is_always_identity = true;
        else if (column)
            column->is_key = move->task.is_sync || result_flag(keys, row, FIELD_IS_PRIMARY);
    }
    return keys != NULL;
}

static void clear_key(const Table *table)
{
    for (guint i = 0; i < table->columns->len; i++)
        column_at(table, i)->is_key = false;
}

// A job that was written for Teradata has its names in any letter case.
static Column *find_column(const Table *table, const char *name)
{
    G_STATIC_ASSERT(offsetof(Column, name) == 0);
    return sql_find_name(table->columns->data, table->columns->len, sizeof(Column), name);
}

static bool mark_named(const Move *move, GError **error)
{
    const Table *layout = move_layout(move);
    clear_key(layout);
    for (size_t i = 0; i < json_array_size(move->task.key_columns); i++) {
        const char *name = json_string_value(json_array_get(move->task.key_columns, i)) ?: "";
        Column *column = find_column(layout, name);
        if (!column)
            return REFUSE(error, EINVAL, "key_columns: %s has no column \"%s\"", layout->quoted,
                          name);
        column->is_key = true;
    }
    return true;
}

static bool check_key(const Move *move, GError **error)
{
    const Table *layout = move_layout(move);
    bool has_key = false;
    for (guint i = 0; i < layout->columns->len; i++) {
        const Column *column = column_at(layout, i);
        has_key |= column->is_key;
        if (column->is_key && (column->is_generated || !table_column(&move->source, column->name)))
            return REFUSE(error, EINVAL, UNCOPIED_KEY_REFUSAL, layout->quoted, column->name);
    }
    return has_key || REFUSE(error, EINVAL, NO_KEY_REFUSAL, layout->quoted);
}

bool keys_choose(const Inventory *inventory, GError **error)
{
    if (!on_both_sides(read_keys, (void *)inventory, error))
        return false;
    for (guint i = 0; i < inventory->moves->len; i++) {
        Move *move = inventory->moves->pdata[i];
        if (!needs_key(move))
            continue;
        if (move->task.is_sync) {
            if (!check_key(move, NULL))
                clear_key(move_layout(move));
        } else if (json_array_size(move->task.key_columns) == 0 || mark_named(move, &move->error)) {
            check_key(move, &move->error);
        }
    }
    return true;
}
