// Surveys the small tables of a sync many at once, as a query for each would take most of the run.
#pragma once

#include "engine/movers/postgres/inventory.h"

// Sets `surveys` and `is_untouched` of such moves. Any that it cannot get are left to their tasks.
void glances_take(const Inventory *inventory);
