// The rows in which the two sides differ, and how they are found by their hashes.
//
// A key stands as a number here, so no collation has a say in their order.
#pragma once

#include "engine/movers/postgres/question.h"
#include "engine/movers/postgres/row_list.h"

typedef struct {
    RowList wanted;  // the source's rows that the target may lack as they are
    RowList surplus; // the target's rows that the source lacks
    int64_t rows[SIDE_COUNT];
    bool is_vague; // a number is NULL or repeats
} Delta;

// Otherwise it is of no use.
bool delta_is_whole(const Delta *delta);
void delta_clear(Delta *delta);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Delta, delta_clear)

// Walks through both sides in the order of their keys. `filter` may be NULL.
bool delta_compare(Delta *delta, const Sides *sides, const char *filter, GError **error);
