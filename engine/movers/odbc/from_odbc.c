// The source of rows that ODBC reaches. Each transaction has a snapshot of its own.
#include "engine/base/text.h"
#include "engine/movers/common/sql.h"
#include "engine/movers/odbc/condition.h"
#include "engine/movers/odbc/query.h"
#include "engine/movers/odbc/scan.h"
#include "engine/movers/odbc/source.h"

// The first stream's. Connecting would take most of the time of a small table.
static Connection *kept;

static void release(void)
{
    g_clear_pointer(&kept, connection_close);
}

static void rest(void)
{
    if (kept && !connection_roll_back(kept, NULL))
        release();
}

static json_t *open_source(const json_t *request, Dictionary *dictionary, GError **error)
{
    release();
    kept = connection_open(request, SIDE_SOURCE, error);
    if (!kept)
        return NULL;
    *dictionary = *DICTIONARY_OF(kept);
    const char *moment = kept->dialect->moment;
    g_autoptr(json_t) now = moment ? query_rows(kept, moment, error) : json_array();
    return now ? json_pack("{ss?}", "moment", rows_text(now, 0, 0)) : NULL;
}

static Layout *describe(size_t place G_GNUC_UNUSED, const Assignment *task, GError **error)
{
    return layout_ask(DICTIONARY_OF(kept), task->database, task->table, error);
}

static char *condition_of(const Passage *passage)
{
    return sql_format("(%s\n)", passage->task.where ?: "1 = 1");
}

// Why the table has one stream, or NULL.
static const char *find_reason_for_one(const Passage *passage)
{
    const GPtrArray *key = passage->source->key;
    if (!passage->source->dialect->row_at)
        return "dmfs does not divide the tables of this engine";
    if (!passage->task.streams_given)
        return "several could not share one snapshot; set data_streams to have them anyway";
    if (key->len == 0 || !attribute_is_orderly(key->pdata[0]))
        return "the table has no primary key by whose first column it could be divided";
    return NULL;
}

static bool prepare(size_t place G_GNUC_UNUSED, Passage *passage, GError **error)
{
    const Layout *source = passage->source;
    const char *where = passage->task.where;
    if (layout_is(source, "inherited"))
        return REFUSE(error, ENOTSUP,
                      "source: other tables inherit from %s; give the system the kind postgres",
                      source->quoted);
    if (where && !condition_check(source->dialect, where, error))
        return false;
    const int64_t planned = assignment_streams(&passage->task);
    const char *reason = find_reason_for_one(passage);
    json_object_set_new(passage->note, "streams", json_integer(reason ? 1 : planned));
    if (planned > 1)
        json_object_set_new(passage->note, "remark",
                            reason ? json_sprintf("has one stream, as %s", reason)
                                   : json_string("has several streams, each with a snapshot of its "
                                                 "own; rows that change meanwhile may not agree"));
    return true;
}

// A catalog may hide the columns that the user may not read, but the first query would fail.
static bool probe_on(Connection *source, const Passage *passage, GError **error)
{
    g_autofree char *all = sql_format("SELECT * FROM %s WHERE 1 = 0", passage->source->quoted);
    g_autofree char *condition = condition_of(passage);
    g_autofree char *some = sql_format("%s AND %s", all, condition);
    return connection_await(source, all, passage->source->quoted, error) &&
           (!passage->task.where || connection_run(source, some, error) ||
            REFUSE_WITHIN(error, "where: "));
}

static bool probe(size_t place G_GNUC_UNUSED, const Passage *passage, GError **error)
{
    return probe_on(kept, passage, error);
}

// Each statement would have a time of its own for now().
static bool begin_reading(Connection **connection, const Reading *reading, GError **error)
{
    if (!*connection)
        *connection = connection_open(reading->systems, SIDE_SOURCE, error);
    if (!*connection)
        return false;
    const Dialect *dialect = (*connection)->dialect;
    const char *moment = field_text(reading->context, "moment");
    const bool may_read_clock =
        reading->passage->task.where || layout_is(reading->passage->source, "view");
    g_autofree char *pin = moment && may_read_clock
                               ? template_fill(dialect->pin_moment, "moment", moment, NULL)
                               : NULL;
    return connection_run(*connection, pin, error) &&
           ((*connection)->is_in_transaction ||
            (connection_begin(*connection, error) &&
             connection_run(*connection, dialect->begin_reading, error)));
}

typedef struct {
    const Layout *source;
    GString *literal; // it stays as it was for a value that has none
} Bound;

static bool take_bound(void *data, Value *row, GError **error G_GNUC_UNUSED)
{
    const Bound *bound = data;
    const Dialect *dialect = bound->source->dialect;
    g_autoptr(GString) scratch = g_string_new(NULL);
    g_autoptr(GString) literal = g_string_new(NULL);
    if (convert_decode(dialect, bound->source->key->pdata[0], row, scratch) &&
        dialect_append_value(dialect, row, literal))
        g_string_assign(bound->literal, literal->str);
    return true;
}

// Moves the bound on by so many rows, from where `rest` starts.
static bool advance(Bound *bound, const char *rest, int64_t rows, GError **error)
{
    const Layout *source = bound->source;
    const Attribute *column = source->key->pdata[0];
    g_autoptr(GString) sql = g_string_new("SELECT ");
    convert_append_reading(source->dialect, column, sql);
    sql_append(sql, " AS dmfs_bound FROM %s WHERE %s ORDER BY %s ", source->quoted, rest,
               column->quoted);
    template_append(sql, source->dialect->row_at, "skipped", text_number(rows).text, NULL);
    const Form form = convert_reading_form(source->dialect, column);
    return query_run(kept, &(Query){sql->str, &form, take_bound, .data = bound}, error);
}

// Ranges of the key's first column with about as many rows each. The first and the last are open.
static bool divide(Reading *reading, GError **error)
{
    const Layout *source = reading->passage->source;
    g_autofree char *all = condition_of(reading->passage);
    g_autofree char *count = sql_format("SELECT COUNT(*) FROM %s WHERE %s", source->quoted, all);
    g_autofree char *rest = g_strdup(all);
    g_autoptr(GString) literal = g_string_new(NULL);
    int64_t rows = 0;
    reading->conditions = g_ptr_array_new_with_free_func(g_free);
    if (reading->streams > 1 &&
        !(begin_reading(&kept, reading, error) && query_number(kept, count, &rows, error)))
        return false;
    for (int64_t stream = 1; rows > 0 && stream < reading->streams; stream++) {
        const Attribute *key = source->key->pdata[0];
        const char *column = key->quoted;
        if (!advance(&(Bound){source, literal}, rest, rows / reading->streams, error))
            return false;
        if (literal->len == 0)
            continue;
        // A key of SQLite may be NULL. To MariaDB, a zero date that may not be is both.
        g_ptr_array_add(
            reading->conditions,
            sql_format(key->is_nullable ? "%s AND (%s < %s OR %s IS NULL)" : "%s AND %s < %s", rest,
                       column, literal->str, column));
        g_free(rest);
        rest = sql_format("%s AND %s >= %s", all, column, literal->str);
    }
    g_ptr_array_add(reading->conditions, g_steal_pointer(&rest));
    return true;
}

// The definition is looked at last, while the reading still holds it in place.
static bool read_stream(const Reading *reading, int64_t stream, Converter *converter,
                        GError **error)
{
    if (stream >= reading->conditions->len)
        return true;
    g_autoptr(Connection) own = NULL;
    Connection **source = stream == 0 ? &kept : &own;
    if (!begin_reading(source, reading, error) || !probe_on(*source, reading->passage, error) ||
        !scan_table(*source, reading->conditions->pdata[stream], converter, error))
        return false;
    return layout_confirm(reading->passage->source, DICTIONARY_OF(*source), SIDE_SOURCE, error);
}

const Source ODBC_SOURCE = {open_source, describe,    prepare, probe,
                            divide,      read_stream, rest,    release};
