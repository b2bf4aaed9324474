// What Teradata's dictionary says of a table, and whether one table's values fit into another.
#include "engine/movers/tdload/table.h"

#include "engine/base/text.h"
#include "engine/movers/common/sql.h"
#include "engine/movers/tdload/syntax.h"

typedef enum {
    COLUMN_TYPE,
    COLUMN_BYTES,
    COLUMN_SCALE,
    COLUMN_CHARSET,
    COLUMN_CASE,
    COLUMN_IDENTITY,
    COLUMN_TIME_DIMENSION,
    COLUMN_NAME, // last, as it may hold the separator
    COLUMN_FIELDS,
} ColumnField;

#define FIELD(name) "COALESCE(TRIM(CAST(" name " AS VARCHAR(20))), '') || '|' || "
// The cast to INTEGER drops the dictionary's formats, which have commas.
#define NUMBER(name) FIELD("CAST(" name " + 0 AS INTEGER)")

// clang-format off
static const char COLUMN[] =
    FIELD("ColumnType") NUMBER("ColumnLength") NUMBER("DecimalFractionalDigits") NUMBER("CharType")
    FIELD("UpperCaseFlag") FIELD("IdColType") FIELD("TimeDimension") "ColumnName";
// clang-format on

enum {
    CHARSET_LATIN = 1,
    CHARSET_UNICODE = 2,
    CHARSET_GRAPHIC = 4,
    SCALE_FLOATING = -128, // of a NUMBER that has none declared
};

static void add_index_query(GString *script, const char *tag, const char *table, const char *test)
{
    g_autofree char *rest =
        sql_format("DBC.IndicesV WHERE %s AND %s ORDER BY ColumnPosition", table, test);
    bteq_add_query(script, tag, "ColumnName", rest);
}

static void add_column_query(GString *script, const char *view, const char *table)
{
    g_autofree char *rest = sql_format("DBC.%s WHERE %s ORDER BY ColumnId", view, table);
    bteq_add_query(script, "column", COLUMN, rest);
}

static bool lacks_types(const DbcTable *table)
{
    return *table->columns && **table->columns == '|';
}

// DBC.ColumnsV has only the names of a view's columns.
static bool read_view(const Logon *logon, const char *is_it, DbcTable *table, GError **error)
{
    g_autoptr(GString) script = g_string_new(NULL);
    add_column_query(script, "ColumnsQV", is_it);
    g_autofree char *answer = bteq_ask(logon, script, NULL, error);
    if (!answer)
        return REFUSE_WITHIN(error, "the types of a view are in DBC.ColumnsQV, which needs "
                                    "DisableQVCI off in DBS Control: ");
    g_strfreev(table->columns);
    table->columns = bteq_values(answer, "column");
    return !lacks_types(table) ||
           REFUSE(error, EIO, "%s: DBC.ColumnsQV has no types for the view", logon->side);
}

static bool is_among(const char *code, const char *codes)
{
    return text_is_among(code, strlen(code), codes);
}

static bool check_columns(const DbcTable *table, const char *side, GError **error)
{
    if (!*table->columns)
        return REFUSE(error, ENOENT, "the %s has no such table", side);
    for (char **column = table->columns; *column; column++) {
        g_auto(GStrv) fields = g_strsplit(*column, "|", COLUMN_FIELDS);
        if (g_strv_length(fields) != COLUMN_FIELDS)
            return REFUSE(error, EIO, "%s: bteq's answer is cut short: %s", side, *column);
        if (is_among(fields[COLUMN_TIME_DIMENSION], "|v|t|r|s|"))
            return REFUSE(error, ENOTSUP,
                          "the %s's table is temporal, so plain SQL reaches only its current rows",
                          side);
    }
    return true;
}

bool table_read(const Logon *logon, const char *database, const char *name, bool probes,
                DbcTable *table, GError **error)
{
    g_autofree char *is_it = sql_format("DatabaseName = %L AND TableName = %L", database, name);
    g_autoptr(GString) script = g_string_new(NULL);
    add_column_query(script, "ColumnsV", is_it);
    add_index_query(script, "index", is_it, "IndexNumber = 1");
    add_index_query(script, "unique", is_it, "IndexNumber = 1 AND UniqueFlag = 'Y'");
    add_index_query(script, "key", is_it, "IndexType = 'K'");
    if (probes)
        bteq_add_probe(script, "rows", sql_qualify(database, name));
    g_autofree char *answer = bteq_ask(logon, script, &table->is_missing, error);
    if (!answer || table->is_missing)
        return answer;
    g_auto(GStrv) key = bteq_values(answer, "key");
    table->key = *key ? g_steal_pointer(&key) : bteq_values(answer, "unique");
    table->columns = bteq_values(answer, "column");
    table->primary_index = bteq_values(answer, "index");
    table->is_view = lacks_types(table);
    return (!probes || bteq_read_count(answer, "rows", &table->rows, error)) &&
           (!table->is_view || read_view(logon, is_it, table, error)) &&
           check_columns(table, logon->side, error);
}

void table_clear(DbcTable *table)
{
    g_strfreev(table->columns);
    g_strfreev(table->primary_index);
    g_strfreev(table->key);
}

static int64_t number(char **column, ColumnField field)
{
    const int64_t value = g_ascii_strtoll(column[field], NULL, 10);
    return field == COLUMN_SCALE && value == SCALE_FLOATING ? INT64_MAX : value;
}

static int64_t length_of(char **column)
{
    const int64_t charset = number(column, COLUMN_CHARSET);
    return number(column, COLUMN_BYTES) /
           (charset == CHARSET_UNICODE || charset == CHARSET_GRAPHIC ? 2 : 1);
}

// NULL if every value arrives as it is, or fails as a number that is too large does.
static const char *find_misfit(char **from, char **to)
{
    static const char INTEGERS[] = "|i1|i2|i|i8|";
    static const char UPPERCASE[] = "|u|b|"; // B is CASESPECIFIC too
    if (g_str_equal(to[COLUMN_IDENTITY], "GA"))
        return "is GENERATED ALWAYS on the target, so it would get other values";
    if (is_among(from[COLUMN_TYPE], INTEGERS) && is_among(to[COLUMN_TYPE], INTEGERS))
        return NULL;
    if (!g_str_equal(from[COLUMN_TYPE], to[COLUMN_TYPE]))
        return "has another type on the target";
    if (number(to, COLUMN_SCALE) < number(from, COLUMN_SCALE))
        return "has fewer decimal places on the target";
    if (is_among(to[COLUMN_TYPE], "|cf|cv|co|bv|bo|")
            ? length_of(to) < length_of(from)
            : is_among(to[COLUMN_TYPE], "|bf|") && length_of(to) != length_of(from))
        return "has a length on the target that would cut or pad its values";
    if (number(to, COLUMN_CHARSET) != number(from, COLUMN_CHARSET) &&
        number(to, COLUMN_CHARSET) != CHARSET_UNICODE)
        return "has another character set on the target";
    if (is_among(to[COLUMN_CASE], UPPERCASE) && !is_among(from[COLUMN_CASE], UPPERCASE))
        return "is UPPERCASE on the target";
    return NULL;
}

bool table_check_source(const DbcTable *source, const char *charset, GError **error)
{
    for (char **column = source->columns; !is_among(charset, "|utf8|utf16|") && *column; column++) {
        g_auto(GStrv) fields = g_strsplit(*column, "|", COLUMN_FIELDS);
        if (number(fields, COLUMN_CHARSET) > CHARSET_LATIN)
            return REFUSE(error, EINVAL,
                          "the column %s may have characters that %s would replace; set "
                          "source_charset and target_charset to auto",
                          fields[COLUMN_NAME], charset);
    }
    return true;
}

bool table_check_fit(const DbcTable *source, const DbcTable *target, GError **error)
{
    const guint count = g_strv_length(source->columns);
    if (count != g_strv_length(target->columns))
        return REFUSE(error, EINVAL,
                      "the source has %u columns and the target %u; tdload needs the same "
                      "columns in the same order",
                      count, g_strv_length(target->columns));
    for (guint i = 0; i < count; i++) {
        g_auto(GStrv) from = g_strsplit(source->columns[i], "|", COLUMN_FIELDS);
        g_auto(GStrv) to = g_strsplit(target->columns[i], "|", COLUMN_FIELDS);
        if (!syntax_is_same_name(from[COLUMN_NAME], to[COLUMN_NAME]))
            return REFUSE(error, EINVAL,
                          "column %u is %s on the source and %s on the target; tdload needs the "
                          "same columns in the same order",
                          i + 1, from[COLUMN_NAME], to[COLUMN_NAME]);
        const char *misfit = find_misfit(from, to);
        if (misfit)
            return REFUSE(error, EINVAL, "the column %s %s; define it there as the source does",
                          to[COLUMN_NAME], misfit);
    }
    return true;
}

const char *table_identity(const DbcTable *table)
{
    for (char **column = table->columns; *column; column++) {
        g_auto(GStrv) fields = g_strsplit(*column, "|", COLUMN_FIELDS);
        if (is_among(fields[COLUMN_IDENTITY], "|ga|gd|"))
            return intern(fields[COLUMN_NAME]);
    }
    return NULL;
}

static bool has_column(const DbcTable *table, const char *name)
{
    for (char **column = table->columns; *column; column++) {
        g_auto(GStrv) fields = g_strsplit(*column, "|", COLUMN_FIELDS);
        if (syntax_is_same_name(fields[COLUMN_NAME], name))
            return true;
    }
    return false;
}

GStrv table_merge_key(const DbcTable *table, const Assignment *task, GError **error)
{
    g_autoptr(GStrvBuilder) key = g_strv_builder_new();
    for (size_t i = 0; i < json_array_size(task->key_columns); i++) {
        const char *name = json_string_value(json_array_get(task->key_columns, i));
        if (!name || !has_column(table, name)) {
            error_set(error, EINVAL, "key_columns names %s, which is no column of the table",
                      text_quote(name ?: "").text);
            return NULL;
        }
        g_strv_builder_add(key, name);
    }
    if (json_array_size(task->key_columns) > 0)
        return g_strv_builder_end(key);
    if (!*table->key)
        error_set(error, EINVAL,
                  "merge needs a key, and the table has no primary key or unique primary index; "
                  "set key_columns");
    return *table->key ? g_strdupv(table->key) : NULL;
}
