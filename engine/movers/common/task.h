// A task as dmfs hands it to a mover; see dmfs-mover(7).
#pragma once

#include "engine/base/error.h"

#include <jansson.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef enum {
    TASK_LOAD,
    TASK_APPEND,
    TASK_REPLACE,
    TASK_MERGE,
} TaskMode;

// Follows the name of a table.
#define LOAD_REFUSAL " has rows, and mode load expects none; set mode to replace, merge or append"
// These formats take the name of a table, and the second also that of a column.
#define NO_KEY_REFUSAL "mode merge needs a key, and %s has no primary key; set key_columns"
#define UNCOPIED_KEY_REFUSAL                                                                       \
    "the key of %s has the column \"%s\", which is not copied from the source; set key_columns "   \
    "to others"

// Borrows its text from the JSON.
typedef struct {
    const char *object;
    const char *database, *table;
    const char *target_database, *target_table;
    const char *target_map; // NULL for the default
    const char *where;      // NULL for all rows
    TaskMode mode;
    bool is_sync; // a replace that writes only what differs
    const json_t *key_columns;
    const json_t *memory;
    bool wants_checksum;
    int64_t size; // 0 if it is unknown
    int64_t data_streams, source_sessions, target_sessions;
    bool streams_given; // by the user, not by the plan
} Assignment;

// NULL, 0 and false stand for a key that is absent or null.
const char *field_text(const json_t *object, const char *key);
int64_t field_number(const json_t *object, const char *key);
bool field_flag(const json_t *object, const char *key);

// Whether the target may have rows, which then stay.
bool assignment_keeps_rows(const Assignment *task);
// As many as have a session on each side.
int64_t assignment_streams(const Assignment *task);
// Refuses a task that does not name a table on each side, but sets `object` even then.
bool assignment_read(const json_t *json, Assignment *task, GError **error);
