// What would fail a table's task although `begin` accepts it: rights, and rows that do not fit.
#include "engine/movers/postgres/hindrance.h"

#include "engine/base/text.h"
#include "engine/movers/postgres/peek.h"

// clang-format off

// Each of these gives a sentence for each hindrance.
static const char OF_SCHEMA[] =
    "SELECT 'the database takes no changes, as it is a standby or set to be read-only'"
    "  WHERE current_setting('transaction_read_only')::bool "
    "UNION ALL SELECT CASE WHEN s.oid IS NULL THEN 'the schema is missing, and creating it needs CREATE on the database'"
    "  ELSE 'the role needs ' || privilege || ' on the schema ' || quote_ident(nspname) END "
    "FROM unnest('{USAGE%s}'::text[]) privilege LEFT JOIN pg_namespace s ON nspname = %L "
    "WHERE NOT coalesce(has_schema_privilege(s.oid, privilege),"
    "                   privilege = 'USAGE' OR has_database_privilege(current_database(), 'CREATE'))";

static const char OF_TABLE[] =
    "SELECT sentence FROM pg_class c, LATERAL ("
    "  SELECT 'the role needs ' || privilege || ' on ' || c.oid::regclass FROM unnest('{INSERT%s}'::text[]) privilege"
    "    WHERE NOT has_table_privilege(c.oid, privilege)"
    "  UNION ALL SELECT 'the role needs ' || privilege || ' on the sequence ' || counter::regclass"
    "    FROM unnest('{SELECT, UPDATE}'::text[]) privilege, unnest('{%s}'::oid[]) counter"
    "    WHERE NOT has_sequence_privilege(counter, privilege)"
    "  UNION ALL SELECT 'the role must own ' || c.oid::regclass || reason"
    "    FROM nullif(%L, '') reason WHERE reason IS NOT NULL AND NOT pg_has_role(relowner, 'USAGE')"
    "  UNION ALL SELECT 'the role needs TEMPORARY on the database, for mode sync'"
    "    WHERE %s AND NOT has_database_privilege(current_database(), 'TEMPORARY')"
    "  UNION ALL SELECT 'row-level security keeps the role from filling ' || c.oid::regclass"
    "    WHERE row_security_active(c.oid)"
    "  UNION ALL SELECT 'the role must own ' || conrelid::regclass || ', to check its foreign key ' || quote_ident(conname)"
    "    FROM pg_constraint JOIN pg_class referrer ON referrer.oid = conrelid"
    "    WHERE %s AND confrelid = c.oid AND conparentid = 0 AND NOT pg_has_role(referrer.relowner, 'USAGE')"
    "  UNION ALL SELECT 'column ' || quote_ident(attname) || ' is NOT NULL and has no default, and the source lacks it'"
    "    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = c.oid AND attnum > 0 AND attnotnull"
    "      AND NOT atthasdef AND attidentity = '' AND typdefault IS NULL AND attname <> ALL (ARRAY[%s]::name[])"
    ") hindrance(sentence) WHERE c.oid = %s";

// The labels of each enum column, and the columns that take no NULL.
static const char DEMANDS[] =
    "SELECT attname, attnotnull, (SELECT array_agg(enumlabel ORDER BY enumlabel)"
    "  FROM pg_type t JOIN pg_enum ON enumtypid IN (t.oid, typbasetype) WHERE t.oid = atttypid) "
    "FROM pg_attribute WHERE attrelid = %s AND attnum > 0 AND NOT attisdropped";

// clang-format on

typedef struct {
    const Inventory *inventory;
    const Move *move;
    GPtrArray *sentences;
} Search;

static bool add_failure(const Search *search, const GError *error)
{
    if (error)
        g_ptr_array_add(search->sentences, g_strdup(error->message));
    return error != NULL;
}

static void ask_target(const Search *search, const char *query)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(PGresult) result = peek(search->inventory->target, &error, "%s", query);
    add_failure(search, error);
    for (int row = 0; row < PQntuples(result); row++)
        g_ptr_array_add(search->sentences,
                        g_strconcat("target: ", PQgetvalue(result, row, 0), NULL));
}

// Whether a row that the move copies meets the condition. A failure is a hindrance.
static bool has_row(const Search *search, const char *condition)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *rows = move_select(search->inventory, search->move, "*", &error);
    g_autoptr(PGresult) result =
        rows ? peek(search->inventory->source, &error,
                    USERS_PATH "SELECT t FROM (%s) t WHERE %s LIMIT 1", rows, condition)
             : NULL;
    return !add_failure(search, error) && PQntuples(result) > 0;
}

static void look_at_table(const Search *search)
{
    const Move *move = search->move;
    const Table *target = &move->target;
    const bool is_replaced = move->task.mode == TASK_REPLACE;
    g_autoptr(GString) counters = g_string_new(NULL);
    g_autoptr(GString) columns = g_string_new(NULL);
    for (guint i = 0; i < target->counters->len; i++)
        text_append_number(sql_separate(counters, ","),
                           g_array_index(target->counters, Counter, i).oid);
    for (guint i = 0; i < move->source.columns->len; i++)
        sql_append(sql_separate(columns, ","), "%L",
                   g_array_index(move->source.columns, Column, i).name);
    const bool is_updated = move->task.mode == TASK_MERGE || move->task.is_sync;
    const bool is_read = move->task.mode == TASK_LOAD || is_updated || counters->len > 0;
    g_autofree char *privileges = g_strconcat(
        is_replaced ? ",TRUNCATE" : "", is_read ? ",SELECT" : "", is_updated ? ",UPDATE" : "",
        move->task.is_sync || (is_replaced && move->is_deferred) ? ",DELETE" : "", NULL);
    const char *reason = move->is_altered        ? ", to follow the source's definition"
                         : target->mute->len > 0 ? ", to turn its triggers off"
                                                 : "";
    g_autofree char *query = sql_format(
        OF_TABLE, privileges, counters->str, reason, move->task.is_sync ? "true" : "false",
        is_replaced ? "true" : "false", columns->str, text_number(target->oid).text);
    const guint before = search->sentences->len;
    ask_target(search, query);
    if (move->task.mode != TASK_LOAD || search->sentences->len > before)
        return;
    g_autofree char *emptiness = sql_format(USERS_PATH "SELECT %L || '" LOAD_REFUSAL "'"
                                                       " FROM %s%s LIMIT 1",
                                            target->quoted, table_only(target), target->quoted);
    ask_target(search, emptiness);
}

static void look_for_misfits(const Search *search, const char *condition, const char *what)
{
    if (has_row(search, condition))
        g_ptr_array_add(
            search->sentences,
            g_strdup_printf("target: %s has no room for %s; set schema to follow, or alter it",
                            search->move->target.quoted, what));
}

static void look_at_columns(const Search *search)
{
    const Move *move = search->move;
    g_autoptr(GError) error = NULL;
    g_autoptr(PGresult) given =
        peek(search->inventory->source, &error, DEMANDS, text_number(move->source.oid).text);
    g_autoptr(PGresult) demands =
        given ? peek(search->inventory->target, &error, DEMANDS, text_number(move->target.oid).text)
              : NULL;
    add_failure(search, error);
    for (int row = 0; row < PQntuples(demands); row++) {
        const char *name = result_text(demands, row, 0);
        int own = 0;
        while (own < PQntuples(given) && !g_str_equal(PQgetvalue(given, own, 0), name))
            own++;
        if (own == PQntuples(given))
            continue;
        const char *labels = result_text(demands, row, 2);
        g_autofree char *is_null = sql_format("%I IS NOT DISTINCT FROM NULL", name);
        g_autofree char *nulls = sql_format("the NULLs in column %I", name);
        g_autofree char *is_unknown = sql_format("%I::text <> ALL (%L)", name, labels ?: "");
        g_autofree char *unknown = sql_format("some of the enum labels in column %I", name);
        if (result_flag(demands, row, 1) && !result_flag(given, own, 1))
            look_for_misfits(search, is_null, nulls);
        if (labels && labels != result_text(given, own, 2))
            look_for_misfits(search, is_unknown, unknown);
    }
}

static void look_at_partitions(const Search *search)
{
    const Move *move = search->move;
    if (!move->lacks_partitions)
        return;
    // The condition of a hash partition holds the number of its table.
    g_autoptr(GError) error = NULL;
    g_autoptr(PGresult) bounds = peek(search->inventory->target, &error,
                                      "SELECT coalesce(string_agg(CASE WHEN bound !~ "
                                      "'satisfies_hash_partition' THEN bound ELSE 'true' END,"
                                      " ' OR '), 'false') FROM pg_partition_tree(%s), "
                                      "pg_get_partition_constraintdef(relid) bound WHERE isleaf",
                                      text_number(move->target.oid).text);
    if (add_failure(search, error))
        return;
    g_autofree char *condition = sql_format("(%s) IS NOT TRUE", PQgetvalue(bounds, 0, 0));
    look_for_misfits(search, condition, "the rows of a partition that it lacks");
}

void hindrances_find(const Inventory *inventory, const Move *move, GPtrArray *sentences)
{
    const Search search = {inventory, move, sentences};
    // The server checks rights, policies and the `where` before it looks at a row.
    if (inventory->source)
        has_row(&search, "false");
    const bool is_readable = inventory->source && sentences->len == 0;

    const bool is_missing = move_creates_table(move);
    const bool is_staged = move->is_deferred || move->task.mode == TASK_MERGE;
    g_autofree char *query =
        sql_format(OF_SCHEMA, is_missing || is_staged ? ",CREATE" : "", move->target.schema);
    ask_target(&search, query);
    if (is_missing)
        return;
    look_at_table(&search);
    if (is_readable && !inventory->follows) {
        look_at_columns(&search);
        look_at_partitions(&search);
    }
}
