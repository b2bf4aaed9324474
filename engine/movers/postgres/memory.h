// What dmfs remembers of a sync, so that the next can tell which rows are unchanged.
// survey.h has its form.
#pragma once

#include "engine/movers/postgres/group.h"

// Sets the `memory` of the arrival's plan, for a target that was equal to the source at this
// survey. `own` may be NULL.
void memory_note(Arrival *arrival, const json_t *target, const json_t *own);
// The same for each table that the group has written, under its lock.
bool memories_note(const Group *group, GError **error);
// Sets `is_trusted` of the tables that are gathered. The target may have been altered between the
// choice of their plans and their lock.
bool memories_review(const Group *group, GError **error);
