// What `begin` finds out about a run: each table on both servers, and how the tables hang together.
#include "engine/movers/postgres/inventory.h"

#include "engine/movers/postgres/origin.h"
#include "engine/movers/postgres/pair.h"
#include "engine/movers/postgres/peek.h"
#include "engine/movers/postgres/stage.h"

static Move *move_new(const json_t *object)
{
    Move *move = g_new0(Move, 1);
    const Assignment *task = &move->task;
    assignment_read(object, &move->task, &move->error);
    table_init(&move->source, task->database ?: "", task->table ?: "");
    table_init(&move->target, task->target_database ?: "", task->target_table ?: "");
    move->streams = assignment_streams(task);
    move->source.wants_pages = move->streams > 1;
    move->may_be_view = g_strcmp0(field_text(object, "type"), "view") == 0;
    move->ties = g_hash_table_new(g_str_hash, g_str_equal);
    move->remarks = g_ptr_array_new_with_free_func(g_free);
    move->entries = g_ptr_array_new();
    move->bases = g_ptr_array_new();
    return move;
}

static void move_free(void *data)
{
    Move *move = data;
    table_clear(&move->source);
    table_clear(&move->target);
    g_clear_error(&move->error);
    json_decref(move->feeding);
    json_decref(move->surveys);
    g_hash_table_unref(move->ties);
    g_ptr_array_unref(move->remarks);
    g_ptr_array_unref(move->entries);
    g_ptr_array_unref(move->bases);
    g_free(move);
}

bool move_is_sound(const Move *move)
{
    return !move->error;
}

bool move_must_freeze(const Inventory *inventory, const Move *move)
{
    const Table *target = &move->target;
    return !move->error && move->task.mode == TASK_REPLACE && target->kind != RELATION_MISSING &&
           (!target->may_delete || (inventory->target_has_followers && target->lacks_identity));
}

bool move_creates_table(const Move *move)
{
    return !move->error && move->target.kind == RELATION_MISSING;
}

const Table *move_layout(const Move *move)
{
    return move->target.kind == RELATION_MISSING ? &move->source : &move->target;
}

void move_remark(Move *move, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(move->remarks, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

char *move_select(const Inventory *inventory, const Move *move, const char *columns, GError **error)
{
    g_autofree char *from = sql_format("FROM %s%s", table_only(&move->source), move->source.quoted);
    if (!move->task.where)
        return sql_format("SELECT %s %s", columns, from);
    // Text that parses without brackets round it cannot close them either.
    g_autofree char *bare = sql_format("SELECT %s WHERE %s", from, move->task.where);
    if (peek_parses(inventory->source, bare, error))
        return sql_format("SELECT %s %s WHERE (%s\n)", columns, from, move->task.where);
    g_prefix_error(error, "where: ");
    return NULL;
}

void move_tie(Move *one, Move *other)
{
    one->is_deferred = other->is_deferred = true;
    g_hash_table_add(one->ties, (void *)other->task.object);
    g_hash_table_add(other->ties, (void *)one->task.object);
}

static bool read_catalog(Side side, void *data, GError **error)
{
    const Inventory *inventory = data;
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    for (guint i = 0; i < inventory->moves->len; i++) {
        Move *move = inventory->moves->pdata[i];
        g_ptr_array_add(tables, side == SIDE_SOURCE ? &move->source : &move->target);
    }
    if (side == SIDE_SOURCE)
        return !inventory->source || catalog_read(inventory->source, tables, error);
    return !inventory->target || (session_run(inventory->target, error, "BEGIN") &&
                                  catalog_read(inventory->target, tables, error) &&
                                  session_run(inventory->target, error, "ROLLBACK"));
}

static bool check_table(const Table *table, const char *side, bool may_be_view, GError **error)
{
    if (strlen(table->schema) > NAME_BYTES || strlen(table->name) > NAME_BYTES)
        return REFUSE(error, ENAMETOOLONG, "%s: each part of %s may take %d bytes", side,
                      table->quoted, NAME_BYTES);
    return table->kind == RELATION_MISSING || table->kind == RELATION_TABLE ||
           table->kind == RELATION_PARTITIONED || (may_be_view && table_is_view(table)) ||
           REFUSE(error, EINVAL, "%s: %s is not a table", side, table->quoted);
}

static bool check_source(Inventory *inventory, const Move *move, GError **error)
{
    if (table_is_view(&move->source) && !move->may_be_view)
        return REFUSE(error, EINVAL,
                      "source: %s is not a table; to copy its rows into one, set its type to view",
                      move->source.quoted);
    if (!check_table(&move->source, "source", true, error))
        return false;
    if (move->source.kind == RELATION_MISSING)
        return REFUSE(error, ENOENT,
                      "source: relation %s does not exist; a name is SCHEMA.TABLE, in the letter "
                      "case of the catalog",
                      move->source.quoted);
    if (move->source.is_unlogged && inventory->source->is_standby)
        return REFUSE(error, ENODATA,
                      "source: %s is unlogged, or a partition of it is, so a standby has none of "
                      "its rows; copy it from the primary",
                      move->source.quoted);
    if (!move->source.unreadable || move->target.kind != RELATION_MISSING)
        return true;
    // This would fail pg_dump, and with it every missing table. Have the server say why.
    g_autoptr(PGresult) locked = peek(
        inventory->source, error, "LOCK %s IN ACCESS SHARE MODE; SELECT", move->source.unreadable);
    return locked != NULL;
}

static int64_t count_streams(const Inventory *inventory, const Move *move)
{
    // Without ranges of pages, every stream would read the whole table.
    bool has_ranges =
        PQserverVersion(inventory->source->connection) >= FIRST_SERVER_WITH_PAGE_RANGES;
    for (guint i = 0; i < move->source.relations->len; i++)
        has_ranges &= g_array_index(move->source.relations, Relation, i).kind != RELATION_FOREIGN;
    return has_ranges ? CLAMP(move->source.pages, 1, move->streams) : 1;
}

static bool has_part(const Table *tree, const Table *part)
{
    for (guint i = 0; i < tree->relations->len; i++) {
        if (g_array_index(tree->relations, Relation, i).oid == part->oid)
            return true;
    }
    return false;
}

void inventory_refuse_covered_partitions(Inventory *inventory)
{
    g_autoptr(GHashTable) on_source = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) on_target = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < inventory->moves->len; i++) {
        Move *move = inventory->moves->pdata[i];
        const Table *tree = move_layout(move);
        for (guint j = 0; j < tree->relations->len; j++) {
            const char *part = g_array_index(tree->relations, Relation, j).quoted;
            if (part != tree->quoted)
                g_hash_table_insert(tree == &move->source ? on_source : on_target, (void *)part,
                                    move);
        }
    }
    for (guint i = 0; i < inventory->moves->len; i++) {
        Move *move = inventory->moves->pdata[i];
        const Table *tree = move_layout(move);
        Move *whole =
            g_hash_table_lookup(tree == &move->source ? on_source : on_target, tree->quoted);
        if (!whole || move->error)
            continue;
        if (has_part(&whole->source, &move->source)) {
            error_set(&move->error, EINVAL,
                      "%s is a partition of %s, which this job copies too; keep one of the two",
                      tree->quoted, whole->task.object);
            continue;
        }
        // The whole does not bring this one's rows, and to replace it would empty this one too.
        error_set(&move->error, EINVAL,
                  "target: %s is a partition of %s, but on the source %s is no part of %s; detach "
                  "it on the target, or take one of the two out of the job",
                  tree->quoted, whole->target.quoted, move->task.object, whole->task.object);
        if (!whole->error)
            whole->error = g_error_copy(move->error);
    }
}

static void tie_families(const GPtrArray *referencing, const GPtrArray *referenced)
{
    for (guint i = 0; referenced && i < referenced->len; i++) {
        Move *parent = referenced->pdata[i];
        // TRUNCATE is refused while any key points at the table.
        parent->is_deferred |= parent->task.mode == TASK_REPLACE;
        if (referencing)
            move_tie(parent, referencing->pdata[0]);
    }
    for (guint i = 1; referenced && referencing && i < referencing->len; i++)
        move_tie(referencing->pdata[i], referenced->pdata[0]);
}

bool inventory_tie_by_target_keys(Inventory *inventory, GError **error)
{
    g_autoptr(GHashTable) families =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < inventory->moves->len; i++) {
        Move *move = inventory->moves->pdata[i];
        void *family = GUINT_TO_POINTER(move->target.family);
        if (!g_hash_table_contains(families, family))
            g_hash_table_insert(families, family, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(families, family), move);
    }
    g_autoptr(PGresult) keys =
        session_query(inventory->target, error,
                      "SELECT DISTINCT " SQL_FAMILY("conrelid") ", " SQL_FAMILY(
                          "confrelid") " FROM pg_constraint"
                                       " WHERE contype = 'f' AND conparentid = 0");
    for (int row = 0; row < PQntuples(keys); row++)
        tie_families(g_hash_table_lookup(families, GUINT_TO_POINTER(result_number(keys, row, 0))),
                     g_hash_table_lookup(families, GUINT_TO_POINTER(result_number(keys, row, 1))));
    return keys != NULL;
}

bool inventory_read(Inventory *inventory, const json_t *objects, GError **error)
{
    inventory->moves = g_ptr_array_new_with_free_func(move_free);
    inventory->placements = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    inventory->remarks = g_ptr_array_new_with_free_func(g_free);
    inventory->entries = dump_entries_new();
    for (size_t i = 0; i < json_array_size(objects); i++)
        g_ptr_array_add(inventory->moves, move_new(json_array_get(objects, i)));

    if (!on_both_sides(read_catalog, inventory, error))
        return false;
    for (guint i = 0; i < inventory->moves->len; i++) {
        Move *move = inventory->moves->pdata[i];
        if (!move->error && inventory->target)
            check_table(&move->target, "target", false, &move->error);
        if (!move->error && inventory->source && check_source(inventory, move, &move->error))
            move->streams = count_streams(inventory, move);
    }
    inventory_refuse_covered_partitions(inventory);
    return !inventory->source || !inventory->target || origins_protect(inventory, error);
}

bool inventory_read_target_again(Inventory *inventory, GError **error)
{
    for (guint i = 0; i < inventory->moves->len; i++) {
        Table *target = &((Move *)inventory->moves->pdata[i])->target;
        table_clear(target);
        table_init(target, target->schema, target->name);
    }
    return read_catalog(SIDE_TARGET, inventory, error);
}

void inventory_remark(const Inventory *inventory, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(inventory->remarks, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void inventory_clear(Inventory *inventory)
{
    g_clear_pointer(&inventory->moves, g_ptr_array_unref);
    g_clear_pointer(&inventory->placements, g_hash_table_unref);
    g_clear_pointer(&inventory->remarks, g_ptr_array_unref);
    g_clear_pointer(&inventory->entries, g_ptr_array_unref);
}
