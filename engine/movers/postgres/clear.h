// Removes the old rows of the tables that are replaced, by TRUNCATE or by DELETE.
#pragma once

#include "engine/movers/postgres/group.h"

// Sets the group's `leaves`, and each table's `has_subscribers` and `is_deleted`. The foreign keys
// must have been lifted; `is_bound` says that one to a replaced table stays, and `has_outsiders`
// that one came from a table that is not replaced.
bool clear_choose(const Group *group, bool is_bound, bool has_outsiders, GError **error);
// Whether the tables can be replaced beside their readers: by DELETE, with all indexes and
// constraints in place. That is several times slower.
bool clear_can_admit_readers(const Group *group, bool *can_admit, GError **error);
void clear_append(const Group *group, bool is_bound, GString *script);
