// Puts the patched tables of a group in the order of their foreign keys.
#pragma once

#include "engine/movers/postgres/group.h"

typedef struct {
    guint place;
    bool is_referred_to; // by another of them
} Rank;

// An array of Rank, in the order of the places.
GArray *ranks_list(const Group *group);
// Each table then comes after those that it refers to, unless the keys form a cycle.
bool ranks_sort(GArray *ranks, const Group *group, GError **error);
