// What a keeper may have left running, when it was killed or its daemon died.
#pragma once

#include "engine/keeper/protocol.h"
#include "engine/store/process_store.h"

// An entry for the environment of a local keeper's movers, by which they can be found.
char *remains_mark(ProcessId keeper);
// One for a keeper on another host, which other daemons may use too.
char *remains_new_mark(void);
// Blocks while it kills whatever has the mark.
void remains_sweep(ProcessId keeper);
// Blocks until a keeper of an earlier daemon has gone, with all that it ran on this host.
bool remains_outwait(const ProcessRow *keeper, KeeperTimes times, GError **error);
