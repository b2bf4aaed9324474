// Checks that the tables which a stream has read are still what they were at the snapshot.
#pragma once

#include "engine/movers/postgres/recipe.h"
#include "engine/movers/postgres/session.h"

// Appends the end of a transaction that has read these tables: the query for what may have changed,
// and ROLLBACK. There can be several only if all are plain.
void unchanged_append_end(GString *out, const Recipe *const *recipes, guint count);
// Awaits that script as session_await does, and judges it. A change is ERROR_FINAL_FOR_TASK, and
// sets `changed`, if given, to the quoted name of what has changed.
bool unchanged_await(Session *source, const Recipe *const *recipes, guint count, int64_t *rows,
                     const char **changed, GError **error);
