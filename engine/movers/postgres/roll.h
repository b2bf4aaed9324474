// Finds the rows that differ from the keys of both sides alone, where the memory can be trusted.
//
// Each server gives its keys as they lie in its pages, which takes a third of the time that their
// order would, and far less once updates have scattered them. They are matched here, in parts that
// fit into memory.
#pragma once

#include "engine/movers/postgres/delta.h"

// A row is wanted if it is a suspect on either side, or if the target lacks it. `has_suspects`
// leaves out those of the source.
bool roll_call(Delta *delta, const Sides *sides, const json_t *memory, bool has_suspects,
               GError **error);
