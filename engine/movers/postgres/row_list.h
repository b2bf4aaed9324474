// A list of rows by their keys, which goes on in a scratch file when it grows long.
#pragma once

#include "engine/movers/postgres/recipe.h"

#include <stdint.h>
#include <stdio.h>

typedef struct {
    int64_t number; // see PART_KEY_NUMBER
    int64_t ctid;   // 32 bits for its page, and then 16 for its line
    // Only in a roll, where it stands for several rows. Each has a bit, counted from `number`.
    uint32_t present, suspect;
} KeyedRow;

// All rows are added before the first is taken.
typedef struct {
    GArray *first;
    FILE *rest;
    int64_t length, taken;
    bool has_ctids;
    bool is_broken; // the file had no room, or could not be read
} RowList;

void row_list_add(RowList *list, KeyedRow row);
// False at the end, and once it is broken.
bool row_list_next(RowList *list, KeyedRow *row);
void row_list_clear(RowList *list);

enum {
    ROWS_AT_ONCE = 1 << 14,
};

// Takes the next ROWS_AT_ONCE rows, and gives the SQL condition that a row is one of them. It is
// for the side that they come from.
char *row_list_take_condition(RowList *list, const Recipe *recipe, GError **error);
// Takes them as the text of an array of their numbers.
char *row_list_take_numbers(RowList *list, GError **error);
