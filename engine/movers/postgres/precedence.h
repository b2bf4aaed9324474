// Puts the patched tables of a group in the order of their foreign keys.
#pragma once

#include "engine/movers/postgres/group.h"

typedef struct {
    guint place;
    bool is_referred_to; // by another of them
} Precedence;

// An array of Precedence, in the order of the places.
GArray *precedences_list(const Group *group);
// Each table then comes after those that it refers to, unless the keys form a cycle.
bool precedences_sort(GArray *ranks, const Group *group, GError **error);
