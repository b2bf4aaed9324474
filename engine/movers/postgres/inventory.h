// What `begin` finds out about a run: each table on both servers, and how the tables hang together.
#pragma once

#include "engine/movers/postgres/catalog.h"
#include "engine/movers/postgres/dump.h"

// One object of the run.
typedef struct {
    Assignment task;
    Table source, target;
    GError *error;      // why it cannot be copied
    GPtrArray *remarks; // sentences for the log, which follow the object's name

    int64_t streams;
    GHashTable *ties; // the names of the objects that it can only be published with
    bool is_deferred;
    bool is_fetched; // its rows are read only as its group is published
    int64_t bytes;   // roughly, if it is fetched
    Name stage;      // a NULL name if its rows go straight into the target

    // Only if a Feeder gives its rows:
    json_t *feeding;         // what that needs to know; it goes into the note, under this name
    const char *primary_key; // its columns, for a missing table; or NULL

    const char *leaves; // or NULL; see PART_LEAVES
    bool may_be_view;
    json_t *surveys;   // or NULL; see glance.h
    bool is_untouched; // they show no change
    // Only in a trial:
    bool is_altered; // by schema follow
    bool lacks_partitions;

    // For a missing table:
    GPtrArray *entries; // its definition, borrowed from the inventory
    GPtrArray *bases;   // the other moves whose tables that mentions
    // Above 0 if it builds on another table. Then it can only be created as it is published,
    // after those with a lower number.
    int64_t creation_order;
} Move;

// Where a relation of the source ends up.
typedef struct {
    Move *move;
    Name final;
    const char *staged_suffix; // after the name of its move's stage
} Placement;

typedef struct {
    // Either is NULL if that side is no PostgreSQL server.
    Session *source; // inside the snapshot
    Session *target;
    const char *snapshot;
    const char *charset;       // in which rows travel
    bool follows;              // the setting schema
    bool is_trial;             // nothing may change
    bool is_one_database;      // or the source is a standby of the target
    bool target_has_followers; // see stages_have_followers
    GPtrArray *moves;
    GHashTable *placements; // by the interned, quoted name on the source
    GPtrArray *entries;
    GPtrArray *remarks; // sentences about no one move
} Inventory;

// A fault of one object goes into its `error`, and does not fail the inventory.
bool inventory_read(Inventory *inventory, const json_t *objects, GError **error);
// Fails a move whose table is a partition of another's.
void inventory_refuse_covered_partitions(Inventory *inventory);
bool inventory_tie_by_target_keys(Inventory *inventory, GError **error);
bool inventory_read_target_again(Inventory *inventory, GError **error);
void inventory_remark(const Inventory *inventory, const char *format, ...) G_GNUC_PRINTF(2, 3);
void inventory_clear(Inventory *inventory);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inventory, inventory_clear)

typedef bool MoveTest(const Move *move);
MoveTest move_is_sound;
MoveTest move_creates_table;
// Its old rows cannot be deleted, so its new ones must come by a road that freezes them; see
// clear.c.
bool move_must_freeze(const Inventory *inventory, const Move *move);
// The target, or the source if the target is to be created like it.
const Table *move_layout(const Move *move);
void move_remark(Move *move, const char *format, ...) G_GNUC_PRINTF(2, 3);
// A query for these columns of the rows that the move copies; NULL if its `where` is no condition.
// It needs the user's search path.
char *move_select(const Inventory *inventory, const Move *move, const char *columns,
                  GError **error);
// Defers both, and has them published together.
void move_tie(Move *one, Move *other);
