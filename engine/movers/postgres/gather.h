// Gathers the patch of a table that is synced, under the lock that keeps other writers out of it.
//
// Unless it is short, it goes into temporary tables, which end with the transaction whatever
// becomes of the mover.
#pragma once

#include "engine/movers/postgres/question.h"

// Sets the `patch` of the table at this place. After a failure both sessions are of no more use.
bool gather_patch(Group *group, guint place, const Sides *sides, GError **error);
