// The setting `schema follow`: gives the target what the source's schema has gained.
#pragma once

#include "engine/movers/postgres/inventory.h"
#include "engine/movers/postgres/pair.h"

// Makes room for the rows, and reads the target's tables again. A column that cannot be added or
// widened fails its move.
bool follow_before_rows(Inventory *inventory, GError **error);
// In the end step: does the rest for the tables that have their rows, if the request asks for it.
// `published` has the names of the deferred ones among them. Fails if anything is refused.
// If it needs sessions, it takes over those that are kept.
bool follow_end(const json_t *request, GHashTable *published, SessionPair *kept, GError **error);
// Changes nothing, but remarks on each difference and on what would become of it.
bool follow_rehearse(Inventory *inventory, GError **error);
