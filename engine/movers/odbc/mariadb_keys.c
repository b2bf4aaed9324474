// Finds out whether a MariaDB table has foreign keys from tables that the user may not see.
#include "engine/movers/odbc/mariadb_keys.h"

#include "engine/movers/common/sql.h"
#include "engine/movers/odbc/query.h"

enum {
    FIELD_PARENT_DATABASE,
    FIELD_PARENT,
    FIELD_CHILD_DATABASE,
    FIELD_CHILD,
    FIELD_CHANGES_CHILD, // null if it does not
};

// A right on all tables shows them all.
static const char SEES_ALL[] = "SELECT 1 FROM information_schema.user_privileges"
                               " WHERE privilege_type IN ('SELECT', 'REFERENCES')"
                               " AND BINARY REPLACE(grantee, '''', '') = CURRENT_USER()";

// In the order in which the server takes them. A user with only SELECT sees a key but not its
// rules. DISTINCT has the server index those, and not compare each key with each.
static const char KEYS[] =
    "SELECT referenced_table_schema, referenced_table_name, table_schema, table_name, name "
    "FROM information_schema.key_column_usage LEFT JOIN ("
    "  SELECT DISTINCT BINARY constraint_schema AS owner, BINARY table_name AS child, "
    "constraint_name AS name"
    "  FROM information_schema.referential_constraints"
    "  WHERE CONCAT(update_rule, delete_rule) REGEXP 'CASCADE|SET'"
    ") changing ON name = constraint_name AND owner = table_schema AND child = table_name "
    "WHERE referenced_table_name IS NOT NULL AND ordinal_position = 1 "
    "ORDER BY BINARY table_schema, BINARY constraint_name";

// A key may refer to any index, unique or not.
static const char INDEXED[] = "SELECT column_name FROM information_schema.statistics"
                              " WHERE table_schema = <database_name> AND table_name = <table_name>";

static const char OPENED[] =
    "SELECT CAST(SUM(variable_value) AS SIGNED) FROM information_schema.session_status"
    " WHERE variable_name IN ('TABLE_OPEN_CACHE_HITS', 'TABLE_OPEN_CACHE_MISSES')";

static const char *table_at(const json_t *keys, size_t row, size_t database_field)
{
    return dialect_qualify(&MARIADB, rows_text(keys, row, database_field) ?: "",
                           rows_text(keys, row, database_field + 1) ?: "");
}

// For each parent, its children in order: each a name, and whether the key can change it.
static json_t *list_children(const json_t *keys)
{
    json_t *children = json_object();
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const char *parent = table_at(keys, i, FIELD_PARENT_DATABASE);
        if (!json_object_get(children, parent))
            json_object_set_new(children, parent, json_array());
        json_array_append_new(json_object_get(children, parent),
                              json_pack("{ss sb}", "name", table_at(keys, i, FIELD_CHILD_DATABASE),
                                        "changes",
                                        rows_text(keys, i, FIELD_CHANGES_CHILD) != NULL));
    }
    return children;
}

// As the server does it. It opens a child to write if the key can change that, and then goes on to
// that one's children. Otherwise it opens the child to read, unless it has it already.
static int64_t count_involved(const json_t *children, const char *table)
{
    g_autoptr(GPtrArray) written = g_ptr_array_new();
    g_autoptr(GHashTable) is_written = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) is_read = g_hash_table_new(g_str_hash, g_str_equal);
    g_ptr_array_add(written, (void *)table);
    for (guint i = 0; i < written->len; i++) {
        const json_t *own = json_object_get(children, written->pdata[i]);
        for (size_t j = 0; j < json_array_size(own); j++) {
            void *name = (void *)field_text(json_array_get(own, j), "name");
            if (g_hash_table_contains(is_written, name))
                continue;
            const bool changes = field_flag(json_array_get(own, j), "changes");
            g_hash_table_add(changes ? is_written : is_read, name);
            if (changes)
                g_ptr_array_add(written, name);
        }
    }
    return (int64_t)written->len + g_hash_table_size(is_read);
}

static bool may_remove_parents(Connection *target, const Passage *passage, bool *may,
                               GError **error)
{
    *may = false;
    if (!passage || passage->creates_table || passage->task.mode == TASK_LOAD ||
        passage->task.mode == TASK_APPEND)
        return true;
    g_autoptr(json_t) indexed = dictionary_ask(
        DICTIONARY_OF(target), INDEXED, passage->target->database, passage->target->name, error);
    for (size_t i = 0; i < json_array_size(indexed); i++)
        *may |= !passage_keeps_values(passage, rows_text(indexed, i, 0) ?: "");
    return indexed != NULL;
}

bool mariadb_keys_note(Connection *target, const Outline *outline, GError **error)
{
    g_autoptr(json_t) rights = query_rows(target, SEES_ALL, error);
    if (!rights || json_array_size(rights) > 0)
        return rights != NULL;
    g_autoptr(json_t) keys = query_rows(target, KEYS, error);
    g_autoptr(json_t) children = list_children(keys);
    for (guint i = 0; keys && i < outline->prospects->len; i++) {
        const Passage *passage = outline_at(outline, i)->passage;
        bool is_at_risk = false;
        if (!may_remove_parents(target, passage, &is_at_risk, error))
            return false;
        if (is_at_risk)
            json_object_set_new(passage->note, "involved",
                                json_integer(count_involved(children, passage->target->quoted)));
    }
    return keys != NULL;
}

// Outside a transaction, this kind of lock holds up no reader and no writer.
bool mariadb_keys_check(Connection *target, const Passage *passage, GError **error)
{
    const int64_t involved = field_number(passage->note, "involved");
    if (involved == 0)
        return true;
    const char *table = passage->target->quoted;
    g_autofree char *lock = sql_format("LOCK TABLES %s WRITE CONCURRENT", table);
    int64_t before = 0;
    int64_t after = 0;
    if (!query_number(target, OPENED, &before, error) ||
        !connection_await(target, lock, table, error) ||
        !connection_run(target, "UNLOCK TABLES", error) ||
        !query_number(target, OPENED, &after, error))
        return REFUSE_WITHIN(error,
                             "to look for foreign keys to %s takes the right LOCK TABLES on its "
                             "database, or REFERENCES ON *.*: ",
                             table);
    return after - before == involved ||
           REFUSE(error, EACCES,
                  "target: a table that the user may not see seems to have a foreign key to %s, "
                  "which could not be checked; grant SELECT on that table, or REFERENCES ON *.* "
                  "to let dmfs find it",
                  table);
}
