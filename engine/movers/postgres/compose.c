// Works out a table's recipe from the inventory. It talks to no server.
#include "engine/movers/postgres/compose.h"

#include "engine/base/text.h"
#include "engine/movers/postgres/checksum.h"
#include "engine/movers/postgres/counter.h"
#include "engine/movers/postgres/definition.h"
#include "engine/movers/postgres/match.h"
#include "engine/movers/postgres/stage.h"

enum {
    STORED_ROW_OVERHEAD = 28, // its header, and its pointer in the page
    BINARY_ROW_OVERHEAD = 2,
    BINARY_FIELD_OVERHEAD = 4,
    MAJOR_VERSION = 10000,
};

typedef struct {
    const Inventory *inventory;
    const Move *move;
    const Table *layout; // the target, or the source if the target is to be created like it
    Recipe *recipe;
    GString *names;           // of the columns that are copied
    GString *declarations;    // the same with their types on the target
    GString *values;          // what is selected for them
    GString *fields;          // of a row's hash
    const char *hash_charset; // see checksum_append_field
    int64_t column_count;
    bool reads_generated;
} Composer;

// A query runs with the user's search path, under which regclass and its kin leave out the schema.
// So the path is emptied for just as long as it takes to write such a value.
void compose_append_value(const Column *column, GString *out)
{
    if (column->may_name_objects)
        sql_append(out,
                   "CASE WHEN %I IS DISTINCT FROM NULL THEN (ARRAY["
                   "pg_catalog.set_config('search_path', '', true), pg_catalog.concat(%I),"
                   " pg_catalog.set_config('search_path', NULL, true)])[2] END",
                   column->name, column->name);
    else
        sql_append(out, "%I", column->name);
}

static void append_column(const Composer *composer, const Column *from)
{
    g_autoptr(GString) value = g_string_new(NULL);
    compose_append_value(from, value);
    g_string_append(sql_separate(composer->values, ","), value->str);
    checksum_append_field(composer->fields, value->str, from, composer->hash_charset);
}

static bool choose_columns(Composer *composer, GError **error)
{
    const Table *source = &composer->move->source;
    for (guint i = 0; i < source->columns->len; i++) {
        const Column *from = &g_array_index(source->columns, Column, i);
        const Column *to = table_column(composer->layout, from->name);
        if (!to || to->is_generated)
            continue;
        sql_append(sql_separate(composer->names, ","), "%I", to->name);
        sql_append(sql_separate(composer->declarations, ","), "%I %s", to->name, to->type);
        append_column(composer, from);
        composer->recipe->is_binary &= from->binary_form && from->binary_form == to->binary_form;
        composer->column_count++;
        composer->reads_generated |= from->is_generated;
    }
    // COPY takes no list of columns to mean all of them.
    for (guint i = 0; composer->column_count == 0 && i < composer->layout->columns->len; i++) {
        if (!g_array_index(composer->layout->columns, Column, i).is_generated)
            return REFUSE(error, EINVAL, "target: %s shares no column with the source",
                          composer->layout->quoted);
    }
    return true;
}

// The binary form has no character set of its own, and a newer server may have newer values.
static bool servers_allow_binary(const Inventory *inventory)
{
    return inventory->source &&
           g_ascii_strcasecmp(inventory->charset, session_client_encoding(inventory->source)) ==
               0 &&
           g_ascii_strcasecmp(inventory->charset, session_client_encoding(inventory->target)) ==
               0 &&
           PQserverVersion(inventory->source->connection) / MAJOR_VERSION <=
               PQserverVersion(inventory->target->connection) / MAJOR_VERSION;
}

static void append_table_with_columns(const Composer *composer, const char *table, GString *out)
{
    sql_append(out, composer->column_count > 0 ? "%s (%s)" : "%s", table, composer->names->str);
}

static void compose_copy(const Composer *composer)
{
    const Move *move = composer->move;
    Recipe *recipe = composer->recipe;
    g_autoptr(GString) values = g_string_new(NULL);
    recipe->names_leaves = move->leaves != NULL;
    if (move->leaves) {
        g_string_append(recipe->sql[PART_LEAVES], move->leaves);
        g_string_append(values, "tableoid::pg_catalog.int8");
    }
    if (move->task.wants_checksum) {
        checksum_append_hash(recipe->sql[PART_HASH], composer->fields->str);
        g_string_append(sql_separate(values, ","), recipe_sql(recipe, PART_HASH));
    }
    const Session *source = composer->inventory->source;
    g_string_append(recipe->sql[PART_TIME_ZONE],
                    PQparameterStatus(source ? source->connection : NULL, "TimeZone") ?: "UTC");
    if (composer->column_count > 0)
        g_string_append(sql_separate(values, ","), composer->values->str);
    sql_append(recipe->sql[PART_SELECT], "SELECT %s FROM %s%s", values->str,
               table_only(&move->source), move->source.quoted);
    if (move->source.kind == RELATION_TABLE && composer->column_count > 0 &&
        !composer->reads_generated && !move->task.wants_checksum)
        append_table_with_columns(composer, move->source.quoted, recipe->sql[PART_WHOLE_TABLE]);
    append_table_with_columns(composer, move->target.quoted, recipe->sql[PART_INTO_TARGET]);
    if (move->stage.name)
        append_table_with_columns(composer, recipe_sql(recipe, PART_STAGE),
                                  recipe->sql[PART_INTO_STAGE]);
    sql_append(recipe->sql[PART_COPY_OPTIONS], recipe->is_binary ? "FORMAT binary" : "ENCODING %L",
               composer->inventory->charset);
    recipe->row_overhead =
        STORED_ROW_OVERHEAD -
        (recipe->is_binary ? BINARY_ROW_OVERHEAD + BINARY_FIELD_OVERHEAD * composer->column_count
                           : 0);
}

static void compose_target_checks(const Move *move, Recipe *recipe)
{
    const Table *target = &move->target;
    g_autofree char *oid = sql_format("%L::regclass", target->quoted);
    // Of two loads, the second must see the rows of the first. A stronger LOCK needs more rights.
    if (move->task.mode == TASK_LOAD)
        sql_append(recipe->sql[PART_LOCK],
                   "SELECT pg_advisory_xact_lock(hashtext('dmfs'), %s::oid::int4);", oid);

    GString *check = recipe->sql[PART_CHECK_TARGET];
    sql_append(check,
               "SELECT %L || ' was altered after this run began; restart the job' AS refusal"
               " WHERE %L <> ",
               target->quoted, target->shape);
    table_append_shape(check, oid);
    g_string_append_c(check, ';');
    if (move->task.mode == TASK_LOAD)
        sql_append(check,
                   USERS_PATH "SELECT %L\n'" LOAD_REFUSAL
                              "' AS refusal FROM %s%s LIMIT 1;" EMPTY_PATH,
                   target->quoted, table_only(target), target->quoted);
}

static void compose_existing(const Move *move, Recipe *recipe)
{
    const Table *target = &move->target;
    compose_target_checks(move, recipe);
    g_string_append(recipe->sql[PART_BEFORE_ROWS], target->mute->str);
    g_string_append(recipe->sql[PART_AFTER_ROWS], target->unmute->str);
}

// Nothing can refer to a missing table yet, so its stage can be the table itself under another
// name. That saves writing the rows twice. But subscribers would get the rows under that name.
static bool stage_becomes_table(const Inventory *inventory, const Move *move)
{
    return move->stage.name && move->target.kind == RELATION_MISSING && move->creation_order == 0 &&
           !inventory->target_has_followers;
}

static void compose_missing(const Inventory *inventory, const Move *move, Recipe *recipe)
{
    const bool is_staged = stage_becomes_table(inventory, move);
    definition_append(inventory, move, ENTRY_BEFORE_ROWS, false,
                      recipe->sql[is_staged ? PART_CREATE_STAGE : PART_BEFORE_ROWS]);
    definition_append(inventory, move, ENTRY_AFTER_ROWS, is_staged,
                      recipe->sql[is_staged ? PART_INDEX_STAGE : PART_AFTER_ROWS]);
    if (is_staged) {
        // It is created under its own names first, as the server derives more from them, such as
        // those of NOT NULL constraints since PostgreSQL 18.
        definition_append_renames(inventory, move, recipe->sql[PART_CREATE_STAGE],
                                  recipe->sql[PART_BEFORE_ROWS]);
        sql_append(recipe->sql[PART_INDEX_STAGE], USERS_PATH "ANALYZE %s;",
                   recipe_sql(recipe, PART_STAGE));
    }
    if (move->primary_key)
        sql_append(recipe->sql[PART_AFTER_ROWS], "ALTER TABLE %s ADD PRIMARY KEY (%s);",
                   move->target.quoted, move->primary_key);
    definition_append(inventory, move, ENTRY_FOREIGN_KEY, false, recipe->sql[PART_FOREIGN_KEYS]);
}

static void compose_plain_stage(const Composer *composer)
{
    Recipe *recipe = composer->recipe;
    const char *stage = recipe_sql(recipe, PART_STAGE);
    stage_append_creation(recipe->sql[PART_CREATE_STAGE], stage, composer->declarations->str);
    sql_append(recipe->sql[PART_INSERT], "INSERT INTO %s OVERRIDING SYSTEM VALUE SELECT * FROM %s",
               recipe_sql(recipe, PART_INTO_TARGET), stage);
}

void compose_source(const Inventory *inventory, const Move *move, Recipe *recipe)
{
    const Table *source = &move->source;
    g_string_append(recipe->sql[PART_SOURCE],
                    inventory->source ? source->quoted : move->task.object);
    g_string_append(recipe->sql[PART_WHERE], move->task.where ?: "");
    recipe->reads_view = source->kind != RELATION_TABLE && source->kind != RELATION_PARTITIONED;
    recipe->is_plain = source->kind == RELATION_TABLE && !move->task.where;
    // Only the server's own types are written without a schema.
    for (guint i = 0; i < source->columns->len; i++)
        recipe->is_plain &= !strchr(g_array_index(source->columns, Column, i).type, '.');
    recipe->streams = move->is_fetched ? 1 : move->streams;
    recipe->pages = source->pages;
}

Recipe *compose_recipe(const Inventory *inventory, const Move *move, GError **error)
{
    const bool is_missing = move->target.kind == RELATION_MISSING;
    g_autoptr(Recipe) recipe = recipe_new();
    g_autoptr(GString) declarations = g_string_new(NULL);
    g_autoptr(GString) values = g_string_new(NULL);
    g_autoptr(GString) fields = g_string_new(NULL);
    Composer composer = {
        .inventory = inventory,
        .move = move,
        .layout = is_missing ? &move->source : &move->target,
        .recipe = recipe,
        .names = recipe->sql[PART_COLUMNS],
        .declarations = declarations,
        .values = values,
        .fields = fields,
        .hash_charset = servers_allow_binary(inventory) ? NULL : inventory->charset,
    };
    compose_source(inventory, move, recipe);
    g_string_append(recipe->sql[PART_TARGET], move->target.quoted);
    recipe->is_binary = servers_allow_binary(inventory);
    recipe->creates_table = is_missing;
    recipe->is_partitioned = composer.layout->kind == RELATION_PARTITIONED;
    if (!choose_columns(&composer, error))
        return NULL;

    if (move->stage.name)
        sql_append(recipe->sql[PART_STAGE], "%I.%I", move->stage.schema, move->stage.name);
    compose_copy(&composer);
    if (is_missing)
        compose_missing(inventory, move, recipe);
    else
        compose_existing(move, recipe);
    if (move->stage.name && !stage_becomes_table(inventory, move))
        compose_plain_stage(&composer);
    if (move->task.is_sync)
        g_string_append(recipe->sql[PART_DECLARATIONS], declarations->str);
    if (move->task.is_sync || move->task.mode == TASK_MERGE)
        match_compose(inventory, move, composer.hash_charset, recipe);
    counters_append(inventory, move, recipe->sql[PART_COUNTERS]);
    for (guint i = 0; i < move->remarks->len; i++)
        sql_append(recipe->sql[PART_REMARKS], "%s\n", move->remarks->pdata[i]);

    recipe->is_fetched = move->is_fetched;
    recipe->bytes = move->bytes;
    recipe->is_deferred = move->is_deferred;
    recipe->creation_order = move->creation_order;
    g_autofree const char **ties = (const char **)g_hash_table_get_keys_as_array(move->ties, NULL);
    for (size_t i = 0; ties[i]; i++)
        json_array_append_new(recipe->ties, json_string(ties[i]));
    return g_steal_pointer(&recipe);
}
