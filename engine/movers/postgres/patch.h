// Writes staged rows into tables that keep their others, for merge and sync. Readers go on.
//
// The server checks foreign keys at the end of a statement, so one statement for all the tables
// needs no order. Many tables are first tried a few at a time, in the order of their keys.
//
// Rows are updated in place. That fails if they trade unique values or need another identity, and a
// foreign key may cascade. Then the transaction starts over, and is forced: such keys are lifted,
// and the rows that differ are deleted before they are inserted again.
#pragma once

#include "engine/movers/postgres/group.h"

// By its defaults the planner takes a look-up to cost as much as 200 rows of a scan, and would read
// the whole table three times for a patch of 1%. In memory it costs about 20.
#define PREFER_INDEXES "SET LOCAL cpu_tuple_cost = 0.2;"

// `inserts` has further common table expressions for the last statement, or is empty. It sets each
// patch's `written`. To start over, it sets `is_forced` and fails with ERROR_BUSY.
bool patches_apply(Group *group, const char *inserts, GError **error);
