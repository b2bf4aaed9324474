// Strays: movers on another host that may still run, as nothing could make sure of their end.
#pragma once

#include "engine/mover/workers.h"

typedef struct {
    Workers *workers;
    ProcessStore *processes;
    GQueue all;
} Strays;

// For worker_set_claim: what a stray of this caller would hold. That is all that the ticket has,
// or without one these sessions.
json_t *stray_claim(const Caller *caller, const Record *agent, const Ticket *ticket,
                    const uint32_t *sessions);
// Takes over the row of a keeper or launcher. What that claims, if anything, stays held until its
// host has been swept.
void strays_adopt(Strays *strays, const ProcessRow *launcher);
// Call when the site has changed. To remove an agent is to say that its movers are gone.
void strays_follow(Strays *strays);
