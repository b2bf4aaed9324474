// A database, table or view of a Data Mover job, and the object that it becomes.
#include "engine/format/xml_item.h"

#include "engine/base/text.h"
#include "engine/model/bounds.h"
#include "engine/model/line.h"
#include "engine/model/name.h"

static void clear_names(XmlItem *item)
{
    g_clear_pointer(&item->name, g_free);
    g_clear_pointer(&item->database, g_free);
    g_clear_pointer(&item->target_database, g_free);
    g_clear_pointer(&item->target_table, g_free);
}

void xml_item_clear(XmlItem *item)
{
    clear_names(item);
    draft_clear(&item->object);
    if (item->excluded)
        g_string_free(item->excluded, true);
    if (item->keys)
        g_string_free(item->keys, true);
}

static bool parse_selection(const char *text, Selection *selection, GError **error)
{
    static const char *const WORDS[] = {"unselected", "included", "all", "excluded"};
    for (*selection = 0; *selection < G_N_ELEMENTS(WORDS); (*selection)++)
        if (g_ascii_strcasecmp(text, WORDS[*selection]) == 0)
            return true;
    return REFUSE(error, EINVAL, "selection is %s; it takes included, excluded, unselected or all",
                  text_quote(text).text);
}

bool xml_parse_boolean(const char *name, const char *text, bool *is_true, GError **error)
{
    *is_true = g_ascii_strcasecmp(text, "true") == 0 || g_str_equal(text, "1");
    return *is_true || g_ascii_strcasecmp(text, "false") == 0 || g_str_equal(text, "0") ||
           REFUSE(error, EINVAL, "%s is %s; it takes true or false", name, text_quote(text).text);
}

static bool take_attribute(XmlItem *item, const char *name, const char *text, Reader *reader,
                           GError **error)
{
    if (g_str_equal(name, "selection"))
        return parse_selection(text, &item->selection, error);
    if (g_str_equal(name, "copyData"))
        return xml_parse_boolean(name, text, &item->copies_data, error);
    if (*text && xml_name_shapes_rows(name))
        return xml_refuse_loss(name, error);
    if (!g_str_equal(name, "allowTptLoadForMultiset")) {
        reader_note(reader, "the attribute %s is ignored", text_quote(name).text);
        return true;
    }
    // It is a promise that the table holds no duplicate rows.
    bool is_allowed = false;
    if (!xml_parse_boolean(name, text, &is_allowed, error))
        return false;
    if (is_allowed)
        draft_put(&item->object, SETTING_MULTISET, "no");
    else
        item->object.covered |= SETTING_BIT(SETTING_MULTISET);
    return true;
}

bool xml_item_begin(XmlItem *item, XmlNode node, const char *const *attributes, Reader *reader,
                    GError **error)
{
    clear_names(item);
    draft_reset(&item->object);
    item->excluded = item->excluded ? g_string_truncate(item->excluded, 0) : g_string_new(NULL);
    item->keys = item->keys ? g_string_truncate(item->keys, 0) : g_string_new(NULL);
    item->selection = SELECTION_UNSELECTED;
    item->copies_data = item->has_tables = false;

    bool has_selection = node == NODE_DATABASE;
    for (; *attributes; attributes += 2) {
        has_selection = has_selection || g_str_equal(*attributes, "selection");
        if (!take_attribute(item, attributes[0], attributes[1], reader, error))
            return false;
    }
    return has_selection ||
           REFUSE(error, EINVAL, "this element needs selection=\"included\", or another selection");
}

bool xml_item_take_name(XmlItem *item, XmlNode node, const char *text, GError **error)
{
    char **name = node == NODE_NAME                ? &item->name
                  : node == NODE_DATABASE_NAME     ? &item->database
                  : node == NODE_TARGET_TABLE_NAME ? &item->target_table
                                                   : &item->target_database;
    if (!*text)
        return true;
    if (item->has_tables)
        return REFUSE(error, EINVAL, "a database's name and target_database go before its tables");
    if (*name && !g_str_equal(*name, text))
        return REFUSE(error, EINVAL, "this gives another name than one before it; give it once");
    g_free(*name);
    *name = g_strdup(text);
    return true;
}

bool xml_item_take_key(XmlItem *item, const char *column, GError **error)
{
    if (g_ascii_strcasecmp(column, "auto") == 0)
        return REFUSE(error, EINVAL, "a column called auto cannot be a key_column");
    if (*column)
        g_string_append_c(g_string_append(item->keys, column), '\n');
    return item->keys->len <= LIMIT_VALUE_BYTES + 1 ||
           REFUSE(error, EFBIG, "key_columns takes at most %d KiB", LIMIT_VALUE_BYTES >> 10);
}

static bool is_copied(const XmlItem *item)
{
    return item->selection == SELECTION_INCLUDED || item->selection == SELECTION_ALL;
}

static bool refuse_nameless(const char *what, GError **error)
{
    return REFUSE(error, EINVAL, "the %s that ends here has no name", what);
}

static bool put_target(XmlItem *item, const char *database, const char *table, GError **error)
{
    g_autoptr(GString) name = g_string_new(NULL);
    if (!object_name_join(database, table, name, error))
        return false;
    if (g_ascii_strcasecmp(name->str, "auto") == 0)
        return REFUSE(error, EINVAL, "target_database cannot be auto; leave it out or empty");
    return draft_parse(&item->object, SETTING_TARGET_NAME, name->str, error);
}

static bool is_partial_copy(const Settings *object)
{
    return settings_given(object, SETTING_WHERE) && settings_given(object, SETTING_KEY_COLUMNS);
}

SettingMask xml_item_implied(const Settings *former)
{
    const bool is_merge = settings_number(former, SETTING_MODE) == MODE_MERGE;
    return is_merge && is_partial_copy(former) ? SETTING_BIT(SETTING_MODE) : 0;
}

static bool add(XmlItem *item, ObjectType type, Reader *reader, GError **error)
{
    if (type != TYPE_TABLE && !(item->object.covered & SETTING_BIT(SETTING_TYPE)))
        draft_put(&item->object, SETTING_TYPE, setting_keyword(SETTING_TYPE, type));
    Draft *object = &item->object;
    if (item->keys->len > 0 && !draft_parse(object, SETTING_KEY_COLUMNS, item->keys->str, error))
        return false;
    if (item->keys->len > 0 && is_partial_copy(&object->settings) &&
        !(object->covered & SETTING_BIT(SETTING_MODE)))
        draft_put(object, SETTING_MODE, setting_keyword(SETTING_MODE, MODE_MERGE));
    const Patch *patch = reader->patches->pdata[0];
    return object_batch_add(patch->objects, draft_settings(&item->object),
                            item->object.covered | XML_OBJECT_SETTINGS, error);
}

// A table or a view. `target_database` is where it goes unless it says otherwise.
static bool add_relation(XmlItem *item, ObjectType type, const char *database,
                         const char *target_database, Reader *reader, GError **error)
{
    if (item->object.name->len > 0)
        return add(item, type, reader, error);
    if (!item->name)
        return refuse_nameless(setting_keyword(SETTING_TYPE, type), error);
    if (!database)
        return REFUSE(error, EINVAL, "%s needs the name of its database, before its own end",
                      text_quote(item->name).text);
    target_database = item->target_database ?: target_database;
    if ((target_database || item->target_table) &&
        !put_target(item, target_database ?: database, item->target_table ?: item->name, error))
        return false;
    return object_name_join(database, item->name, item->object.name, error) &&
           add(item, type, reader, error);
}

static bool exclude(XmlItem *database, char *table, GError **error)
{
    if (!table)
        return refuse_nameless("table", error);
    if (g_ascii_strcasecmp(table, "auto") == 0)
        return REFUSE(error, EINVAL, "a table called auto cannot be left out of its database");
    if (!line_parse_label(table, database->excluded, error))
        return false;
    g_string_append_c(database->excluded, '\n');
    return database->excluded->len <= LIMIT_VALUE_BYTES + 1 ||
           REFUSE(error, EFBIG, "the excluded tables of a database may take %d KiB",
                  LIMIT_VALUE_BYTES >> 10);
}

bool xml_item_end_table(XmlItem *table, XmlItem *database, Reader *reader, GError **error)
{
    database->has_tables = true;
    if (is_copied(database)) {
        if (table->selection == SELECTION_UNSELECTED)
            reader_note(reader, "the unselected table %s is copied, as all of its database is",
                        text_quote(table->name ?: "").text);
        // A table with a rule of its own leaves its database, so that it is copied only once.
        const bool has_own_rule = table->target_database || table->target_table ||
                                  settings_given(&table->object.settings, SETTING_WHERE);
        if (table->selection != SELECTION_EXCLUDED && !(is_copied(table) && has_own_rule))
            return true;
        if (!exclude(database, table->name, error))
            return false;
    }
    return !is_copied(table) || add_relation(table, TYPE_TABLE, database->name,
                                             database->target_database, reader, error);
}

bool xml_item_end_database(XmlItem *database, Reader *reader, GError **error)
{
    if (!is_copied(database))
        return true;
    Draft *object = &database->object;
    if (object->name->len == 0 && !database->name)
        return refuse_nameless("database", error);
    if (object->name->len == 0 && !object_name_join(database->name, NULL, object->name, error))
        return false;
    if (database->target_database && !put_target(database, database->target_database, NULL, error))
        return false;
    if (database->excluded->len > 0 &&
        !draft_parse(object, SETTING_EXCLUDE, database->excluded->str, error))
        return false;
    return add(database, TYPE_DATABASE, reader, error);
}

bool xml_item_end_view(XmlItem *view, Reader *reader, GError **error)
{
    if (is_copied(view) && !view->copies_data)
        reader_note(reader, "the view %s is skipped: without copyData=\"true\" no rows move",
                    text_quote(view->name ?: "").text);
    return !is_copied(view) || !view->copies_data ||
           add_relation(view, TYPE_VIEW, view->database, NULL, reader, error);
}
