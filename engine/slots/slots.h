// The scheduler at work: its pools and agents follow the site, and its admissions are acted on.
#pragma once

#include "engine/base/clock.h"
#include "engine/model/event.h"
#include "engine/slots/scheduler.h"

typedef struct {
    const Site *site;
    const EventListener *listener;
    Scheduler scheduler;
    GHashTable *pools;  // SitePool by the system's id
    GHashTable *agents; // SiteAgent by its id
    GQueue changed_pools;
    GQueue heirs; // that wait for their forerunners
    Alarm alarm;  // for the next change of any system's hours
    bool is_dispatching, dispatch_again;
} Slots;

typedef struct {
    Pool pool;
    EntityId id;
    uint32_t users;         // runs, locks and strays that need it to stay
    uint32_t strays;        // movers on lost agents that may still use it
    GHashTable *lock_lines; // a Line for each user
    uint32_t announced_used, announced_limit;
    int64_t announced_at;
    int64_t next_hours; // when they change its capacity; INT64_MAX for never
    bool is_lowered_by_hours;
} SitePool;

typedef struct {
    Agent agent;
    EntityId id;
    Slots *slots;
    Timer pardon; // ends its being suspect
} SiteAgent;

// Who is behind a ticket, for `holders` and `queue`.
typedef struct {
    int64_t since;
    const char *job, *object; // NULL for a lock
    const char *lost_agent;   // only for a stray
    uid_t user;
    pid_t pid;
    const char *command;
} Claimant;

// What to do for the tickets of a line.
struct LineOps {
    void (*admit)(Ticket *ticket);
    Claimant (*describe)(const Ticket *ticket);
};

Slots *slots_new(const Site *site, const EventListener *listener);

// NULL for an id that is no system, or no agent.
SitePool *slots_pool(const Slots *slots, EntityId system);
SiteAgent *slots_agent(const Slots *slots, EntityId agent);
// One of the agents that a ticket was admitted to.
const Entity *slots_ticket_agent(const Ticket *ticket, guint index);
// One that is online: on this host if any is, and else one that is not suspect. NULL if none.
const Entity *slots_nearest_agent(const Slots *slots);

// Call when a system, an agent or the configuration has been created or changed.
void slots_follow(Slots *slots, const Entity *entity);
bool slots_is_in_use(const Slots *slots, const Entity *entity);
// Call before a system or an agent that is not in use is removed.
void slots_forget(Slots *slots, const Entity *entity);

// Keeps tasks off an agent that could not be reached, for a while or until its settings change.
// It would otherwise fail them one after another, always being the least busy.
void slots_suspect(Slots *slots, const char *name);

// A ticket that goes on holding what its claimant had. Its line, demand and sessions are set.
typedef struct {
    Ticket ticket;
    const Ticket *forerunner;
} Heir;

// Admits it whatever the limits are, as soon as no other ticket holds that claimant's slot.
void slots_inherit(Slots *slots, Heir *heir);
void slots_release(Slots *slots, Ticket *ticket);
// Call after anything that may let a ticket in.
void slots_dispatch(Slots *slots);
