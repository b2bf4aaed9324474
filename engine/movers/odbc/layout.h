// A table's columns as its engine describes them, and how a missing table is to be declared.
#pragma once

#include "engine/movers/common/task.h"
#include "engine/movers/odbc/dialect.h"

// A way to query a catalog, through ODBC or not. It gives rows as query_rows does.
typedef struct {
    const Dialect *dialect;
    json_t *(*ask)(void *handle, const char *sql, GError **error);
    void *handle;
} Dictionary;

// Of a Connection. It lasts to the end of the block.
#define DICTIONARY_OF(connection) (&(Dictionary){(connection)->dialect, query_rows, (connection)})

// A column. It borrows its text from its layout's description.
typedef struct {
    const char *name, *quoted, *type, *generation;
    const TypeRow *row;
    Capacity capacity;
    bool is_nullable;
} Attribute;

typedef struct {
    json_t *description; // all that the rest is made from; it can go into a note
    const Dialect *dialect;
    const char *database, *name, *quoted;
    const char *kind; // as FACT_KIND; NULL if the table is missing
    bool has_triggers;
    Attribute *attributes;
    size_t width;
    GPtrArray *key;    // the Attributes of its primary key, in their order
    bool key_is_whole; // and not only the first characters of a column
} Layout;

// The query may have <database_name> and <table_name>. If it is NULL, there are no rows.
json_t *dictionary_ask(const Dictionary *dictionary, const char *query, const char *database,
                       const char *table, GError **error);

Layout *layout_ask(const Dictionary *dictionary, const char *database, const char *table,
                   GError **error);
Layout *layout_from_description(json_t *description, GError **error);
// A table in that dialect with room for the source's values, and with its NULL rules and key.
Layout *layout_declare(const Layout *source, const Layout *missing, GError **error);
void layout_free(Layout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Layout, layout_free)

// Fails with ERROR_FINAL_FOR_TASK unless the table is still as it was.
bool layout_confirm(const Layout *layout, const Dictionary *dictionary, Side side, GError **error);

bool layout_is(const Layout *layout, const char *kind);
// By its name, or else the one that differs from that only in letter case.
const Attribute *layout_find(const Layout *layout, const char *name);

// Fills the template for the <column> of each Attribute, with `separator` between them.
char *attributes_join(const GPtrArray *attributes, const char *template, const char *separator);
// What stands between the brackets of CREATE TABLE, without the key.
char *layout_declarations(const Layout *layout);
