// What a server's catalog says about the tables of a job. All text here is interned.
#pragma once

#include "engine/movers/postgres/session.h"

// A query for the catalogs and numbers of what the body of the function `p` may need. The server
// does not know that, so it is whatever the body's words name, in a schema that they could mean.
extern const char NAMED_IN_BODY[];

// A query for the tables that have a trigger or rule for DELETE, which only their owners can turn
// off.
#define HOOKED_ON_DELETE                                                                           \
    "SELECT tgrelid FROM pg_trigger WHERE tgtype & 8 <> 0 AND tgconstrindid = 0"                   \
    "  AND tgenabled IN ('O', 'A') "                                                               \
    "UNION ALL SELECT ev_class FROM pg_rewrite WHERE ev_type = '4' AND ev_enabled IN ('O', 'A')"

// pg_class.relkind
typedef enum {
    RELATION_MISSING = 0,
    RELATION_TABLE = 'r',
    RELATION_PARTITIONED = 'p',
    RELATION_FOREIGN = 'f',
    RELATION_VIEW = 'v',
    RELATION_MATERIALIZED_VIEW = 'm',
    RELATION_INDEX = 'i',
    RELATION_PARTITIONED_INDEX = 'I',
} RelationKind;

typedef struct {
    const char *name;
    int16_t number; // stays with its values when it is renamed
    const char *type;
    const char *base_type; // of its domain, or else the same
    Oid type_oid;
    int32_t modifier;
    const char *binary_form; // NULL unless it means the same on every server
    bool is_generated;
    bool is_integer;
    bool may_name_objects; // as regclass does, in text that depends on the search path
    // Only for merge and sync, and set by key.c:
    bool is_key;
    bool is_always_identity;
} Column;

// The table itself, a partition, an index or an owned sequence.
typedef struct {
    const char *schema, *name, *quoted;
    RelationKind kind;
    Oid oid;
} Relation;

// A sequence that numbers a column.
typedef struct {
    const char *column;
    const char *quoted;
    Oid oid;
    bool is_indirect; // a function calls it, and may give the column other values
    bool ascends;
    const char *end; // the last value that it can give
    // Only on the source, and set by counter.c:
    const char *last; // NULL if that may not be read
    bool is_called;   // it has given `last`, which otherwise is its next value
} Counter;

typedef struct {
    const char *schema, *name, *quoted;
    bool wants_pages;

    RelationKind kind;
    Oid oid;
    Oid family; // the root of its tree of partitions
    bool inherits;
    bool is_unlogged;    // or one of its partitions is
    bool is_not_heap;    // the same: it is foreign, or has another access method
    bool lacks_identity; // the same: a publication would forbid its UPDATE and DELETE
    int64_t pages;       // of the largest partition
    int64_t deletions;   // of rows, by the server's statistics, which are only a hint
    GArray *columns;
    GArray *relations;
    GArray *counters;
    // Only on the source: a list of the table and partitions that may not be read, or NULL.
    const char *unreadable;
    // Only on the target:
    bool may_delete;        // as far as rights and publications go; clear.c has the last word
    const char *shape;      // changes when its columns or triggers do
    GString *mute, *unmute; // SQL that turns its triggers and rules off, and on again
} Table;

void table_init(Table *table, const char *schema, const char *name);
void table_clear(Table *table);
const Column *table_column(const Table *table, const char *name);
// As opposed to an index, a sequence or a view.
bool relation_is_table(const Relation *relation);
bool table_is_view(const Table *table);
// "ONLY ", unless the table's rows are all in its partitions.
const char *table_only(const Table *table);
// Appends an expression whose value is `shape`.
void table_append_shape(GString *out, const char *oid);

// Fills in the tables, inside a transaction. It leaves no lock behind.
bool catalog_read(Session *session, const GPtrArray *tables, GError **error);
