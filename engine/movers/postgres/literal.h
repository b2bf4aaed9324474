// Fetches a few rows as SQL that holds them.
//
// A temporary table costs the target as much as to write a few dozen rows, and several locks.
#pragma once

#include "engine/movers/postgres/question.h"

// For a recipe that has a PART_ROW_TEXT. Appends an item for FROM with the source's rows that pass
// the filter. It appends nothing unless they are `count`, and take no more than `room` bytes.
bool literal_fetch(GString *out, const Sides *sides, const char *filter, int64_t count, size_t room,
                   GError **error);
