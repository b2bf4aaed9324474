// A database, table or view of a Data Mover job, and the object that it becomes.
#pragma once

#include "engine/format/draft.h"
#include "engine/format/reader.h"
#include "engine/format/xml_schema.h"

typedef enum {
    SELECTION_UNSELECTED,
    SELECTION_INCLUDED,
    SELECTION_ALL,
    SELECTION_EXCLUDED,
} Selection;

// Starts out zeroed.
typedef struct {
    Selection selection;
    bool copies_data;         // a view's
    bool has_tables;          // a database's, so far
    GString *excluded, *keys; // lines
    // NULL where the element is missing or empty.
    char *name, *database, *target_database, *target_table;
    Draft object; // has a name only if an instruction gave it one
} XmlItem;

bool xml_item_begin(XmlItem *item, XmlNode node, const char *const *attributes, Reader *reader,
                    GError **error);
bool xml_item_take_name(XmlItem *item, XmlNode node, const char *text, GError **error);
bool xml_item_take_key(XmlItem *item, const char *column, GError **error);
void xml_item_clear(XmlItem *item);

// A partial copy has its mode from its WHERE clause and keys, so that goes when they do.
ImpliedSettings xml_item_implied;
// Each adds an object to the reader's patch, if the item is one.
bool xml_item_end_table(XmlItem *table, XmlItem *database, Reader *reader, GError **error);
bool xml_item_end_database(XmlItem *database, Reader *reader, GError **error);
bool xml_item_end_view(XmlItem *view, Reader *reader, GError **error);

bool xml_parse_boolean(const char *name, const char *text, bool *is_true, GError **error);
