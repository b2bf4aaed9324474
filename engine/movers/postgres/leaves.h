// Pairs the partitions that hold the rows of a table on the two sides.
//
// Rows can be frozen as they arrive only by a COPY straight into such a leaf; see clear.c. If the
// source is partitioned in the same way, each row says which of its leaves it comes from.
#pragma once

#include "engine/movers/postgres/group.h"
#include "engine/movers/postgres/inventory.h"

// Sets the `leaves` of the tables that may be replaced and are partitioned on both sides, unless
// DELETE will do as well.
void leaves_describe(const Inventory *inventory);
// Sets the group's `leaves`, under its locks.
bool leaves_pair(const Group *group, GError **error);
