// Tables that one transaction on the target publishes together. Often that is only one.
#pragma once

#include "engine/movers/postgres/checksum.h"
#include "engine/movers/postgres/locks.h"
#include "engine/movers/postgres/recipe.h"

// What a merge or a sync changes in a table that keeps its other rows.
typedef struct {
    const char *stage; // the rows that the table is to have
    bool is_literal;   // so that is no table, but SQL that holds them
    // Only in a sync:
    const char *surplus; // a condition, or NULL: such rows go
    bool spares_staged;  // unless they are staged
    int64_t old_rows;
    // Afterwards:
    int64_t written;
    bool outdates_statistics;
} RowPatch;

// A table's rows on their way into the target.
typedef struct {
    Assignment task;
    Recipe *recipe;
    int64_t bytes; // that were fetched
    Tally sent;    // by the source
    // The session that publishes it is older than its rows, so the server has not crashed since.
    bool is_witnessed;
    bool is_large; // building its indexes anew is quicker than adding to them
    RowPatch patch;
    json_t *plan; // of a sync; see sync.h. One that does not replace has the mode TASK_MERGE
    bool is_kept; // a sync has found it equal already

    // Found out under its lock:
    bool is_trusted; // the memory of a sync tells which rows are unchanged
    bool has_subscribers;
    bool is_deleted; // DELETE empties it, and not TRUNCATE
} Arrival;

enum {
    LARGE_ROWS = 4000,
    LARGE_BYTES = 128 << 10,
    DELETED_BYTES = 512 << 10, // up to here, DELETE costs no more than new files do
};

typedef struct {
    Session *target;
    GPtrArray *arrivals;
    LockSet *locks;
    // For each table that has such: the name of its leaf, by the number of each of the source's.
    json_t *leaves;
    GStringChunk *kept; // the SQL of gathered patches that holds rows or keys
    size_t kept_bytes;
    bool is_direct;      // one table, whose rows are on their way already
    bool admits_readers; // it takes no lock that they would wait for; see clear_can_admit_readers
    bool is_forced;      // see patch.h
} Group;

static inline Arrival *group_arrival(const Group *group, int64_t place)
{
    return group->arrivals->pdata[place];
}

static inline bool arrival_is_patched(const Arrival *arrival)
{
    return arrival->task.mode == TASK_MERGE && !arrival->recipe->creates_table && !arrival->is_kept;
}

// Its patch is made as it is published.
static inline bool arrival_is_gathered(const Arrival *arrival)
{
    return arrival_is_patched(arrival) && arrival->task.is_sync;
}

// How many rows were written or deleted.
int64_t arrival_written(const Arrival *arrival);
// From the plan of a sync.
const json_t *arrival_survey(const Arrival *arrival, Side side);
// NULL unless its rows go straight into its leaves.
const json_t *group_leaves(const Group *group, const Arrival *arrival);
// Whether its rows come by COPY, into a table that may then take them frozen.
bool group_can_freeze(const Group *group, const Arrival *arrival);
// "ONLY ", unless the table's rows are all in its partitions.
const char *arrival_only(const Arrival *arrival);

// Starts the part of a script that is about one table. If that fails, the session's mark tells.
void group_append_mark(const Group *group, int64_t place, GString *script);
void group_append_part(const Group *group, RecipePart part, GString *script);

// Runs a query that may read these two, which have the tables that exist already:
//   member(place, oid, is_replaced, starts_empty, is_large, has_subscribers, is_deleted,
//          is_patched, is_forced, takes_any_row)
//   tree: the same, with a row for each partition too
// It must begin with SELECT, or with a comma and further common table expressions.
PGresult *group_query(const Group *group, const char *query, GError **error);
