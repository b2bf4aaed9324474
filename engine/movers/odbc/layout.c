// A table's columns as its engine describes them, and how a missing table is to be declared.
#include "engine/movers/odbc/layout.h"

#include "engine/base/text.h"
#include "engine/movers/common/serve.h"
#include "engine/movers/common/sql.h"
#include "engine/movers/odbc/query.h"

// A first number is a length, unless that is the type's own or is only for display.
static void read_sizes(const char *type, Capacity *capacity)
{
    const char *bracket = strchr(type, '(');
    if (!bracket || !g_ascii_isdigit(bracket[1]) || capacity->form == FORM_INTEGER)
        return;
    char *end = NULL;
    const int64_t first = g_ascii_strtoll(bracket + 1, &end, 10);
    *(form_is_temporal(capacity->form) ? &capacity->scale : &capacity->length) = first;
    if (*end == ',')
        capacity->scale = g_ascii_strtoll(end + 1, NULL, 10);
}

static int64_t fact_number(const json_t *columns, size_t place, Fact fact)
{
    return g_ascii_strtoll(rows_text(columns, place, fact) ?: "0", NULL, 10);
}

static Attribute read_attribute(const Dialect *dialect, const json_t *columns, size_t place)
{
    Attribute attribute = {
        .name = rows_text(columns, place, FACT_NAME) ?: "",
        .type = rows_text(columns, place, FACT_TYPE) ?: "",
        .generation = rows_text(columns, place, FACT_GENERATION),
        .row = dialect->types,
        .is_nullable = fact_number(columns, place, FACT_IS_NULLABLE) > 0,
    };
    attribute.quoted = dialect_quote(dialect, attribute.name);
    g_autofree char *type = g_ascii_strdown(attribute.type, -1);
    while (!g_pattern_match_simple(attribute.row->pattern, type))
        attribute.row++;
    attribute.capacity = attribute.row->capacity;
    attribute.capacity.labels = rows_text(columns, place, FACT_LABELS);
    attribute.capacity.charset = rows_text(columns, place, FACT_CHARSET);
    if (!dialect->read_tagged)
        read_sizes(type, &attribute.capacity);
    return attribute;
}

static void read_key(Layout *layout, const json_t *columns)
{
    layout->key_is_whole = true;
    for (size_t i = 0; i < layout->width; i++) {
        const int64_t place = fact_number(columns, i, FACT_KEY_PLACE);
        if (place == 0)
            continue;
        layout->key_is_whole &= place > 0;
        g_ptr_array_set_size(layout->key, (gint)MAX(layout->key->len, ABS(place)));
        layout->key->pdata[ABS(place) - 1] = &layout->attributes[i];
    }
    while (g_ptr_array_remove(layout->key, NULL))
        continue;
}

Layout *layout_from_description(json_t *description, GError **error)
{
    const Dialect *dialect = dialect_find(field_text(description, "dialect"), error);
    if (!dialect)
        return NULL;
    const json_t *columns = json_object_get(description, "columns");
    Layout *layout = g_new(Layout, 1);
    *layout = (Layout){
        .description = json_incref(description),
        .dialect = dialect,
        .database = field_text(description, "database") ?: "",
        .name = field_text(description, "table") ?: "",
        .kind = rows_text(columns, 0, FACT_KIND),
        .has_triggers = fact_number(columns, 0, FACT_HAS_TRIGGERS) > 0,
        .attributes = g_new(Attribute, json_array_size(columns)),
        .width = json_array_size(columns),
        .key = g_ptr_array_new(),
    };
    layout->quoted = dialect_qualify(dialect, layout->database, layout->name);
    for (size_t i = 0; i < layout->width; i++)
        layout->attributes[i] = read_attribute(dialect, columns, i);
    read_key(layout, columns);
    return layout;
}

// Takes over `columns`.
static Layout *layout_new(const Dialect *dialect, const char *database, const char *table,
                          json_t *columns, GError **error)
{
    g_autoptr(json_t) description = json_pack("{ss ss ss so}", "dialect", dialect->name, "database",
                                              database, "table", table, "columns", columns);
    return layout_from_description(description, error);
}

json_t *dictionary_ask(const Dictionary *dictionary, const char *query, const char *database,
                       const char *table, GError **error)
{
    const Dialect *dialect = dictionary->dialect;
    g_autofree char *sql = template_fill(query, "database_name", dialect_literal(dialect, database),
                                         "table_name", dialect_literal(dialect, table), NULL);
    return query ? dictionary->ask(dictionary->handle, sql, error) : json_array();
}

Layout *layout_ask(const Dictionary *dictionary, const char *database, const char *table,
                   GError **error)
{
    const Dialect *dialect = dictionary->dialect;
    json_t *columns = dictionary_ask(dictionary, dialect->columns, database, table, error);
    return columns ? layout_new(dialect, database, table, columns, error) : NULL;
}

// A version says when rows are gone, and other rows on the target change nothing for a copy.
static bool is_same(const Layout *one, const Layout *other, Side side)
{
    const json_t *ones = json_object_get(one->description, "columns");
    const json_t *others = json_object_get(other->description, "columns");
    bool is_equal = one->width == other->width;
    for (size_t i = 0; i < one->width; i++) {
        for (Fact fact = 0; fact <= (side == SIDE_SOURCE ? FACT_VERSION : FACT_HAS_TRIGGERS);
             fact++)
            is_equal &= g_strcmp0(rows_text(ones, i, fact), rows_text(others, i, fact)) == 0;
    }
    return is_equal;
}

bool layout_confirm(const Layout *layout, const Dictionary *dictionary, Side side, GError **error)
{
    g_autoptr(Layout) present = layout_ask(dictionary, layout->database, layout->name, error);
    return present && (is_same(layout, present, side) ||
                       REFUSE(error, ERROR_FINAL_FOR_TASK,
                              "%s: %s was altered after this run began; restart the job",
                              side_name(side), layout->quoted));
}

// What a declaration must have room for.
static Capacity find_need(Capacity given)
{
    if (given.form == FORM_INTEGER && given.traits & TRAIT_UNSIGNED)
        given.length++;
    if (given.traits & TRAIT_COUNTS_BYTES ||
        (given.form == FORM_BITS && !(given.traits & TRAIT_PADDED)))
        given.length = 0;
    return given;
}

// `key_width` is 0 for a column outside the key.
static char *declare(const Dialect *dialect, Capacity need, guint key_width)
{
    for (const Declaration *row = dialect->declarations; row->type; row++) {
        const bool has_room =
            row->length == 0 || (need.length > 0 && need.length <= row->length &&
                                 (need.form != FORM_DECIMAL || need.scale <= row->scale));
        if (row->form != need.form || !(row->is_for_key ? key_width > 0 : has_room))
            continue;
        const int64_t share = row->is_for_key ? row->length / key_width : row->length;
        return template_fill(row->type, "length",
                             text_number(need.length > 0 ? MIN(need.length, share) : share).text,
                             "scale", text_number(MIN(need.scale, row->scale)).text, NULL);
    }
    return declare(dialect, (Capacity){.form = FORM_TEXT}, key_width);
}

Layout *layout_declare(const Layout *source, const Layout *missing, GError **error)
{
    const Dialect *dialect = missing->dialect;
    json_t *columns = json_array();
    for (size_t i = 0; i < source->width; i++) {
        const Attribute *from = &source->attributes[i];
        guint place = 0;
        const bool is_key = source->key_is_whole && g_ptr_array_find(source->key, from, &place);
        const bool is_alike = dialect == source->dialect;
        g_autofree char *type =
            is_alike ? g_strdup(from->type)
                     : declare(dialect, find_need(from->capacity), is_key ? source->key->len : 0);
        json_array_append_new(columns, json_pack("[ss ss? n s? n s]", from->name, type,
                                                 from->is_nullable && !is_key ? "1" : "0",
                                                 is_key ? text_number(place + 1).text : NULL,
                                                 is_alike ? from->capacity.labels : NULL, "table"));
    }
    return layout_new(dialect, missing->database, missing->name, columns, error);
}

void layout_free(Layout *layout)
{
    json_decref(layout->description);
    g_free(layout->attributes);
    g_ptr_array_unref(layout->key);
    g_free(layout);
}

bool layout_is(const Layout *layout, const char *kind)
{
    return g_strcmp0(layout->kind, kind) == 0;
}

const Attribute *layout_find(const Layout *layout, const char *name)
{
    G_STATIC_ASSERT(offsetof(Attribute, name) == 0);
    return sql_find_name(layout->attributes, layout->width, sizeof(Attribute), name);
}

char *attributes_join(const GPtrArray *attributes, const char *template, const char *separator)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < attributes->len; i++)
        template_append(sql_separate(out, separator), template, "column",
                        ((const Attribute *)attributes->pdata[i])->quoted, NULL);
    return g_string_free(out, false);
}

char *layout_declarations(const Layout *layout)
{
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < layout->width; i++) {
        const Attribute *attribute = &layout->attributes[i];
        sql_append(sql_separate(out, ", "), "%s %s%s", attribute->quoted, attribute->type,
                   attribute->is_nullable ? "" : " NOT NULL");
    }
    return g_string_free(out, false);
}
