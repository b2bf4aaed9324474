// How one table is copied: the SQL that `begin` works out, and leaves as the task's note.
#pragma once

#include "engine/movers/common/task.h"

// Any of them may be empty. Scripts end with a semicolon, so that they can be joined.
typedef enum {
    // On the source.
    PART_SOURCE,
    PART_SELECT,      // a query for all rows; each may start with its leaf, and then its PART_HASH
    PART_WHOLE_TABLE, // what COPY can read them from without a query, which is quicker
    PART_WHERE,
    PART_TIME_ZONE, // in which it writes times as text
    // Names and clauses.
    PART_TARGET,
    PART_STAGE,       // empty if the rows can only go straight into the target
    PART_INTO_TARGET, // the table and the columns that COPY fills
    PART_INTO_STAGE,
    PART_COPY_OPTIONS, // for both sides
    PART_COLUMNS,      // that are copied
    PART_LEAVES,       // rows of VALUES: the number of each leaf of the source, and its bounds
    PART_HASH,         // of a row, on both sides
    // Scripts for the staging table.
    PART_CREATE_STAGE,
    PART_INDEX_STAGE,
    // The transaction that changes the target, in this order.
    PART_LOCK, // besides the table's own
    PART_CHECK_TARGET,
    PART_BEFORE_ROWS,
    PART_INSERT, // the statement that brings the rows from the stage
    PART_AFTER_ROWS,
    PART_FOREIGN_KEYS,
    PART_COUNTERS,
    // For merge and sync, where `t` is a row of the target and `s` a staged one.
    PART_KEY,         // its columns; empty if a table that is synced has none
    PART_OWN_COLUMNS, // that only the target has
    PART_MATCH,       // they have one key; false if there is none
    PART_SAME,        // and all the same values
    PART_SET,         // what an UPDATE assigns
    // For sync alone.
    PART_DECLARATIONS, // of the columns that are copied
    PART_ROW_TEXT,     // a source's row as the target's row type reads it; empty if it would not
    PART_KEY_NUMBER,   // a row's key as a whole number, on both sides
    PART_ROW_HASH,     // equal only if nothing need be written; empty if no hash can tell that
    PART_TERMS,        // no SQL: a hash of the key, the character set and the time zone
    PART_SURVEYS,      // no SQL: those that begin has taken, if any; see glance.h
    PART_DOUBT,        // no SQL: why the age of a row never proves that it is unchanged
    // No SQL: lines for the log, which begin has no room for.
    PART_REMARKS,
    PART_COUNT,
} RecipePart;

typedef struct {
    GString *sql[PART_COUNT];
    int64_t streams;
    int64_t pages;        // to divide among the streams
    int64_t row_overhead; // how many more bytes a row takes in its table than in COPY
    bool is_binary;
    bool is_deferred;
    bool is_fetched; // it has no stage, and its rows are read as it is published
    int64_t bytes;   // roughly, if it is fetched
    bool reads_view;
    bool reads_partitions;
    bool names_leaves; // see leaves.h
    bool is_plain;     // all rows of one table, with only the server's own types
    bool creates_table;
    bool is_partitioned;   // on the target
    bool source_keeps_key; // unique, as the target does
    bool has_number_index; // on both sides, as the key is a plain number
    bool fetches_by_ctid;  // for want of that
    bool is_untouched;     // on both sides, as begin has seen; it then has no SQL for rows
    bool bars_patches;     // see lacks_identity
    int64_t deletions;     // only for sync; see Table
    int64_t creation_order;
    json_t *ties; // the names of the objects that it can only be published with
} Recipe;

Recipe *recipe_new(void);
void recipe_free(Recipe *recipe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recipe, recipe_free)

static inline const char *recipe_sql(const Recipe *recipe, RecipePart part)
{
    return recipe->sql[part]->str;
}

static inline bool recipe_has(const Recipe *recipe, RecipePart part)
{
    return recipe->sql[part]->len > 0;
}

static inline bool recipe_runs_users_sql(const Recipe *recipe)
{
    return recipe->reads_view || recipe_has(recipe, PART_WHERE);
}

static inline bool recipe_stage_becomes_table(const Recipe *recipe)
{
    return recipe_has(recipe, PART_STAGE) && !recipe_has(recipe, PART_INSERT);
}

// Sets `is_untouched`. Most tables are, and their notes would take much of the run.
void recipe_leave_untouched(Recipe *recipe);
// NULL if the note would not fit on a line.
json_t *recipe_to_note(const Recipe *recipe, GError **error);
Recipe *recipe_from_note(const json_t *note, GError **error);
