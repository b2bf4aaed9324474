// The foreign keys of a target that ODBC reaches.
#include "engine/movers/odbc/references.h"

#include "engine/movers/common/sql.h"
#include "engine/movers/odbc/mariadb_keys.h"
#include "engine/movers/odbc/query.h"

enum {
    KEY_NAME,
    CHILD_DATABASE,
    CHILD_TABLE,
    CHILD_COLUMN,
    PARENT_DATABASE,
    PARENT_TABLE,
    PARENT_COLUMN,
};

// One foreign key: its rows of the dialect's query.
typedef struct {
    const Dialect *dialect;
    const json_t *rows;
    size_t first, end;
} Reference;

static const char *text_at(const Reference *key, size_t row, size_t column)
{
    return rows_text(key->rows, row, column) ?: "";
}

static const char *table_at(const Reference *key, size_t row, size_t database_column)
{
    return dialect_qualify(key->dialect, text_at(key, row, database_column),
                           text_at(key, row, database_column + 1));
}

// A query that gives a message for a row with no parent, and what the message starts with.
static json_t *describe(const Reference *key)
{
    g_autoptr(GString) columns = g_string_new(NULL);
    g_autoptr(GString) are_set = g_string_new(NULL);
    g_autoptr(GString) match = g_string_new(NULL);
    for (size_t row = key->first; row < key->end; row++) {
        const char *own = dialect_quote(key->dialect, text_at(key, row, CHILD_COLUMN));
        const char *other = dialect_quote(key->dialect, text_at(key, row, PARENT_COLUMN));
        sql_append(sql_separate(columns, ", "), "%s", own);
        sql_append(are_set, "c.%s IS NOT NULL AND ", own);
        sql_append(sql_separate(match, " AND "), "p.%s = c.%s", other, own);
    }
    const char *child = table_at(key, key->first, CHILD_DATABASE);
    const char *parent = table_at(key, key->first, PARENT_DATABASE);
    g_autoptr(GString) orphan = g_string_new(NULL);
    sql_append(orphan,
               "SELECT %s FROM %s c WHERE %sNOT EXISTS (SELECT 1 FROM %s p WHERE %s) ORDER BY 1 ",
               columns->str, child, are_set->str, parent, match->str);
    template_append(orphan, key->dialect->row_at, "skipped", "0", NULL);
    return json_pack("{ss ss ss ss ss}", "name", text_at(key, key->first, KEY_NAME), "child", child,
                     "parent", parent, "columns", columns->str, "orphan", orphan->str);
}

static bool may_remove_parents(const Passage *passage, const Reference *key)
{
    bool is_own_key = true;
    for (size_t row = key->first; row < key->end; row++)
        is_own_key &= passage_keeps_values(passage, text_at(key, row, PARENT_COLUMN));
    return !is_own_key;
}

static void add_to_note(const Passage *passage, const char *list, json_t *element)
{
    json_array_append_new(json_object_get(passage->note, list), element);
}

static void tie(const Passage *one, const Passage *other)
{
    if (one == other)
        return;
    add_to_note(one, "ties", json_string(other->task.object));
    add_to_note(other, "ties", json_string(one->task.object));
}

static void note_reference(const Reference *key, GHashTable *passages)
{
    const GPtrArray *children =
        g_hash_table_lookup(passages, table_at(key, key->first, CHILD_DATABASE));
    const GPtrArray *parents =
        g_hash_table_lookup(passages, table_at(key, key->first, PARENT_DATABASE));
    g_autoptr(json_t) reference = children || parents ? describe(key) : NULL;
    for (guint i = 0; children && i < children->len; i++) {
        add_to_note(children->pdata[i], "references", json_incref(reference));
        if (parents)
            tie(children->pdata[i], parents->pdata[0]);
    }
    for (guint i = 0; parents && i < parents->len; i++) {
        if (children)
            tie(parents->pdata[i], children->pdata[0]);
        else if (may_remove_parents(parents->pdata[i], key))
            add_to_note(parents->pdata[i], "references", json_incref(reference));
    }
}

static bool goes_on(const Reference *key)
{
    return key->end < json_array_size(key->rows) &&
           g_str_equal(text_at(key, key->first, KEY_NAME), text_at(key, key->end, KEY_NAME)) &&
           table_at(key, key->first, CHILD_DATABASE) == table_at(key, key->end, CHILD_DATABASE);
}

bool references_note(Connection *target, const Outline *outline, GError **error)
{
    g_autoptr(GHashTable) passages =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < outline->prospects->len; i++) {
        Passage *passage = outline_at(outline, i)->passage;
        if (!passage)
            continue;
        json_object_set_new(passage->note, "ties", json_array());
        json_object_set_new(passage->note, "references", json_array());
        void *table = (void *)passage->target->quoted;
        if (passage->creates_table)
            continue;
        if (!g_hash_table_contains(passages, table))
            g_hash_table_insert(passages, table, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(passages, table), passage);
    }
    if (g_hash_table_size(passages) == 0 || !target->dialect->foreign_keys)
        return true;
    g_autoptr(json_t) rows = query_rows(target, target->dialect->foreign_keys, error);
    for (Reference key = {target->dialect, .rows = rows}; key.first < json_array_size(rows);
         key.first = key.end) {
        while (goes_on(&key))
            key.end++;
        note_reference(&key, passages);
    }
    return rows && (!target->dialect->hides_keys || mariadb_keys_note(target, outline, error));
}

static const Passage *passage_at(const GPtrArray *group, guint place)
{
    return ((const Reading *)group->pdata[place])->passage;
}

// A table's own keys to others can stay in force, and then only its new rows are checked.
bool references_need_suspending(const GPtrArray *group)
{
    const Passage *passage = passage_at(group, 0);
    const json_t *references = json_object_get(passage->note, "references");
    bool is_needed = group->len > 1;
    for (size_t i = 0; i < json_array_size(references); i++)
        is_needed |= g_strcmp0(field_text(json_array_get(references, i), "parent"),
                               passage->target->quoted) == 0;
    return is_needed;
}

static bool check_reference(Connection *target, const json_t *reference, GError **error)
{
    g_autoptr(json_t) orphan = query_rows(target, field_text(reference, "orphan"), error);
    if (json_array_size(orphan) == 0)
        return orphan != NULL;
    g_autofree char *values = rows_join(orphan, 0);
    return REFUSE(error, EINVAL,
                  "target: the foreign key %s of %s would be broken, as %s would have no row for "
                  "(%s)=(%s)",
                  field_text(reference, "name"), field_text(reference, "child"),
                  field_text(reference, "parent"), field_text(reference, "columns"), values);
}

bool references_check(Connection *target, const GPtrArray *group, const char **culprit,
                      GError **error)
{
    for (guint i = 0; i < group->len; i++) {
        const json_t *references = json_object_get(passage_at(group, i)->note, "references");
        *culprit = passage_at(group, i)->task.object;
        for (size_t j = 0; j < json_array_size(references); j++) {
            if (!check_reference(target, json_array_get(references, j), error))
                return false;
        }
    }
    *culprit = NULL;
    return true;
}
