// The mode sync: chooses whether a table is kept, patched or replaced.
//
// The choice locks nobody out, and is made in the table's task. It leaves a plan, which goes with
// the task to its later steps:
//   way       keep, patch or replace
//   surveys   see survey.h
//   trusts    the task's memory tells which rows are unchanged
//   calls_roll  a patch goes through all the keys at once; see roll.h. The counts may be estimates
#pragma once

#include "engine/movers/postgres/pair.h"
#include "engine/movers/postgres/publish.h"

// For `systems` see session_open.
json_t *sync_choose(const Arrival *arrival, SessionPair *sessions, const json_t *systems,
                    const json_t *context, GError **error);
// Turns the arrival into one that is kept, patched or replaced. It borrows the plan, which is NULL
// in the other modes.
void sync_adopt(Arrival *arrival, json_t *plan);
// To replace a table locks readers out of those that are tied to it, and checks all their rows. So
// where the replaced ones are a small part of this group of Arrivals, they are patched instead.
void syncs_reconsider(const GPtrArray *group);
