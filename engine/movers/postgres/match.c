// The parts of a recipe by which merge and sync match rows and compare them. It talks to no server.
#include "engine/movers/postgres/match.h"

#include "engine/movers/postgres/checksum.h"
#include "engine/movers/postgres/compose.h"

typedef bool ColumnTest(const Column *from, const Column *to);

static bool is_copied(const Column *from, const Column *to)
{
    return from && !to->is_generated;
}

static bool is_not_copied(const Column *from, const Column *to)
{
    return !is_copied(from, to);
}

static bool is_key(const Column *from, const Column *to)
{
    return is_copied(from, to) && to->is_key;
}

static bool is_settable(const Column *from, const Column *to)
{
    return is_copied(from, to) && !to->is_always_identity;
}

static bool is_own(const Column *from, const Column *to)
{
    return !from && !to->is_generated;
}

// `format` is given the name of each column that passes the test, up to twice.
static void append_each(GString *out, const Move *move, ColumnTest *test, const char *format,
                        const char *separator)
{
    const Table *layout = move_layout(move);
    for (guint i = 0; i < layout->columns->len; i++) {
        const Column *to = &g_array_index(layout->columns, Column, i);
        if (test(table_column(&move->source, to->name), to))
            sql_append(sql_separate(out, separator), format, to->name, to->name);
    }
}

static void compose_patch(const Move *move, Recipe *recipe)
{
    append_each(recipe->sql[PART_OWN_COLUMNS], move, is_own, "%I", ",");
    append_each(recipe->sql[PART_MATCH], move, is_key, "t.%I = s.%I", " AND ");
    if (!recipe_has(recipe, PART_KEY))
        g_string_append(recipe->sql[PART_MATCH], "false");
    append_each(recipe->sql[PART_SET], move, is_settable, "%I = s.%I", ",");
    if (move->task.is_sync)
        append_each(recipe->sql[PART_SET], move, is_own, "%I = DEFAULT", ",");
    g_autoptr(GString) old = g_string_new(NULL);
    g_autoptr(GString) new = g_string_new(NULL);
    append_each(old, move, is_copied, "t.%I", ",");
    append_each(new, move, is_copied, "s.%I", ",");
    // Some types have no =, and to others 1.0 is 1.00.
    sql_append(recipe->sql[PART_SAME], "pg_catalog.record_image_eq(ROW(%s), ROW(%s))", old->str,
               new->str);
}

// A cast to one type could round away what someone changed on the target. A value's text is what
// COPY would send for it.
static void append_hash(GString *out, const Move *move, ColumnTest *test, const char *charset)
{
    const Table *layout = move_layout(move);
    g_autoptr(GString) fields = g_string_new(NULL);
    for (guint i = 0; i < layout->columns->len; i++) {
        const Column *to = &g_array_index(layout->columns, Column, i);
        const Column *from = table_column(&move->source, to->name);
        if (!test(from, to))
            continue;
        g_autoptr(GString) value = g_string_new(NULL);
        compose_append_value(from, value);
        g_autofree char *text =
            sql_format("CASE WHEN %I IS DISTINCT FROM NULL THEN pg_catalog.concat(%s) END",
                       to->name, value->str);
        if (from->binary_form && from->base_type == to->base_type)
            checksum_append_field(fields, value->str, from, charset);
        else
            checksum_append_field(fields, text, &(Column){0}, charset);
    }
    checksum_append_hash(out, fields->str);
}

static bool is_whole_number(const Column *column)
{
    return column->is_integer && column->binary_form != intern("numeric");
}

// A plain number needs no hash, and has an index that gives it in order.
static void compose_key_number(const Move *move, const char *charset, Recipe *recipe)
{
    const Table *layout = move_layout(move);
    guint parts = 0;
    bool is_number = true;
    recipe->source_keeps_key = true;
    for (guint i = 0; i < move->source.columns->len; i++) {
        const Column *from = &g_array_index(move->source.columns, Column, i);
        const Column *to = table_column(layout, from->name);
        const bool is_part = to && to->is_key;
        parts += is_part;
        is_number &= !is_part || (is_whole_number(from) && is_whole_number(to));
        recipe->source_keeps_key &= from->is_key == is_part && (!is_part || from->type == to->type);
    }
    recipe->has_number_index = parts == 1 && is_number && recipe->source_keeps_key;
    recipe->fetches_by_ctid = !recipe->has_number_index && !recipe->reads_view &&
                              !move->source.unreadable && !move->source.is_not_heap;
    if (parts == 1 && is_number)
        g_string_append(recipe->sql[PART_KEY_NUMBER], recipe_sql(recipe, PART_KEY));
    else if (parts > 0)
        append_hash(recipe->sql[PART_KEY_NUMBER], move, is_key, charset);
}

// What may travel in binary has a text that means the same on both sides. A long row
// gives NULL.
static void compose_row_text(const Move *move, Recipe *recipe)
{
    g_autoptr(GString) copied = g_string_new(NULL);
    g_autoptr(GString) others = g_string_new(NULL);
    g_autoptr(GString) size = g_string_new(NULL);
    append_each(copied, move, is_copied, "%I", ",");
    append_each(others, move, is_not_copied, "%I", ",");
    append_each(size, move, is_copied, "coalesce(pg_catalog.pg_column_size(%I), 0)", "+");
    if (recipe->is_binary && others->len == 0 && copied->len > 0)
        sql_append(recipe->sql[PART_ROW_TEXT],
                   "CASE WHEN 0::pg_catalog.int8 + %s < 8192 THEN ROW(%s)::pg_catalog.text END",
                   size->str, copied->str);
}

// Rows that had one key twice at the last sync could not be told apart by it.
const char *match_terms(const Inventory *inventory, const Move *move)
{
    g_autoptr(GString) terms = g_string_new(inventory->charset);
    sql_append(terms, " %s", PQparameterStatus(inventory->source->connection, "TimeZone") ?: "");
    append_each(terms, move, is_key, "%I", " ");
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_MD5, terms->str, -1);
    return intern(hash);
}

static const char *find_doubt_in(const Table *table)
{
    if (table->is_not_heap)
        return "some of its rows are foreign, or have another access method than heap";
    for (guint i = 0; i < table->columns->len; i++) {
        const Column *column = &g_array_index(table->columns, Column, i);
        if (column->may_name_objects || g_str_has_prefix(column->base_type, "aclitem"))
            return "a column has a type whose values can change without a write";
    }
    return NULL;
}

const char *match_doubt(const Move *move)
{
    if (move->task.where)
        return "its where may select other rows each time";
    if (table_is_view(&move->source))
        return "the source is a view";
    if (move->source.unreadable)
        return "the role lacks SELECT on the whole table or on a partition";
    for (guint i = 0; i < move->source.columns->len; i++) {
        const Column *from = &g_array_index(move->source.columns, Column, i);
        const Column *to = table_column(move_layout(move), from->name);
        if (from->is_generated && to && !to->is_generated)
            return "a column is generated only on the source";
    }
    return find_doubt_in(&move->source) ?: find_doubt_in(&move->target);
}

static void compose_sync(const Inventory *inventory, const Move *move, const char *charset,
                         Recipe *recipe)
{
    compose_key_number(move, charset, recipe);
    if (!recipe_has(recipe, PART_OWN_COLUMNS))
        append_hash(recipe->sql[PART_ROW_HASH], move, is_copied, charset);
    compose_row_text(move, recipe);
    recipe->deletions = move->source.deletions;
    g_string_append(recipe->sql[PART_DOUBT], match_doubt(move) ?: "");
    g_string_append(recipe->sql[PART_TERMS], match_terms(inventory, move));
    g_autofree char *surveys = move->surveys ? json_dumps(move->surveys, JSON_COMPACT) : NULL;
    g_string_append(recipe->sql[PART_SURVEYS], surveys ?: "");
    recipe->bars_patches = inventory->target_has_followers && move->target.lacks_identity;
    recipe->reads_partitions = move->source.kind == RELATION_PARTITIONED;
}

void match_compose(const Inventory *inventory, const Move *move, const char *hash_charset,
                   Recipe *recipe)
{
    append_each(recipe->sql[PART_KEY], move, is_key, "%I", ",");
    if (!recipe->creates_table)
        compose_patch(move, recipe);
    if (move->task.is_sync) {
        compose_sync(inventory, move, hash_charset, recipe);
    } else if (recipe->creates_table) {
        // A key of the source's would fail as well, but would not say that merge is the cause.
        g_autofree char *rows = sql_format("%s%s", table_only(&move->source), move->target.quoted);
        g_autoptr(GString) check = g_string_new(USERS_PATH);
        match_append_key_check(check, recipe, rows);
        g_string_append(recipe->sql[PART_AFTER_ROWS], check->str);
    }
}

void match_append_key_check(GString *script, const Recipe *recipe, const char *rows)
{
    const char *key = recipe_sql(recipe, PART_KEY);
    sql_append(script,
               "SELECT pg_catalog.concat('the source gave ', CASE WHEN ROW(%s) IS NOT NULL"
               "  THEN 'the same key twice' ELSE 'a NULL in the key' END, ': (', %L, ')=', ROW(%s))"
               " AS refusal FROM %s GROUP BY %s"
               " HAVING pg_catalog.count(*) > 1 OR NOT ROW(%s) IS NOT NULL LIMIT 1;",
               key, key, key, rows, key, key);
}
