// What Teradata's dictionary says of a table, and whether one table's values fit into another.
#pragma once

#include "engine/movers/tdload/bteq.h"

typedef struct {
    // Only if it was probed:
    bool is_missing;
    int64_t rows;

    bool is_view;
    GStrv columns; // in their order, each as the fields of a ColumnField
    GStrv primary_index;
    GStrv key; // the primary key, or else the primary index if that is unique
} DbcTable;

// Only the target is probed: a query on a source's view could take long.
bool table_read(const Logon *logon, const char *database, const char *name, bool probes,
                DbcTable *table, GError **error);
void table_clear(DbcTable *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DbcTable, table_clear)

// Whether all its rows can be read as they are, in a session of that character set.
bool table_check_source(const DbcTable *source, const char *charset, GError **error);
// Teradata cuts, rounds and replaces values without an error, so this must be known beforehand.
bool table_check_fit(const DbcTable *source, const DbcTable *target, GError **error);
// The name of its identity column, or NULL. Interned.
const char *table_identity(const DbcTable *table);
// The columns by which the task merges into the table.
GStrv table_merge_key(const DbcTable *table, const Assignment *task, GError **error);
