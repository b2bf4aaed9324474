// How one table's rows pass from the source's columns into the target's.
#pragma once

#include "engine/movers/odbc/layout.h"

// A column that is copied.
typedef struct {
    const Attribute *from, *to;
    bool is_alike; // on both sides, so that every value fits
    bool needs_value;
} Lane;

typedef struct {
    // All that the rest is made from. `begin` adds what else a task must know, and leaves it as
    // the task's note.
    json_t *note;
    Assignment task;
    Layout *source, *target;
    bool creates_table;
    GArray *lanes;
    GPtrArray *filled; // the target's Attribute of each lane
    // The target's Attributes by which a merge matches rows, and by which a message names a row.
    GPtrArray *key;
} Passage;

// `object` is as in the request begin. A missing target is declared.
Passage *passage_new(const json_t *object, const Layout *source, const Layout *target,
                     GError **error);
// Fails with the note's error, if it has one.
Passage *passage_from_note(const json_t *note, GError **error);
void passage_free(Passage *passage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Passage, passage_free)

static inline const Lane *passage_lane(const Passage *passage, size_t place)
{
    return &g_array_index(passage->lanes, Lane, place);
}

// Whether that column of the target is sure to have all its old values afterwards.
bool passage_keeps_values(const Passage *passage, const char *column);

// Such as "the row (id)=(17)". It has a value for each lane. `number` counts from 1.
char *passage_name_row(const Passage *passage, const Value *row, int64_t number);
// A value for a message: quoted and shortened.
char *value_show(const Value *value);
