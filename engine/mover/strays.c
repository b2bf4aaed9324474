// Strays: movers on another host that may still run, as nothing could make sure of their end.
//
// Their task fails, so that somebody hears of it. But a host that was frozen or cut off can go on
// loading when it comes back, so the slot and the sessions are not handed on.
#include "engine/mover/strays.h"

#include "engine/base/queue.h"

enum {
    PAUSE_GRACES = 2 // between two sweeps
};

typedef struct {
    Heir heir;
    Line line;
    Strays *strays;
    ProcessRow row;
    json_t *whereabouts;
    Claimant claimant; // its text is in `whereabouts`
    EntityId job, agent;
    Timer pause;
    Link *sweeper;
} Stray;

json_t *stray_claim(const Caller *caller, const Record *agent, const Ticket *ticket,
                    const uint32_t *sessions)
{
    const Slots *slots = caller->workers->slots;
    const Entity *entity = site_find(slots->site, ENTITY_AGENT, record_name(agent));
    const bool has_slot = ticket && ticket->demand.slot;
    const Claimant who = has_slot ? ticket->line->ops->describe(ticket) : (Claimant){0};
    json_t *sides = json_array();
    FOR_EACH_SIDE (side)
        json_array_append_new(
            sides, json_pack("[II]", (json_int_t)caller->systems[side],
                             (json_int_t)(has_slot ? ticket->sessions[side] : sessions[side])));
    return json_pack("{sI sI so sb sb sI ss? ss?}", "agent", (json_int_t)(entity ? entity->id : 0),
                     "caller", (json_int_t)caller->job, "sides", sides, "slot", has_slot, "exports",
                     ticket && ticket->demand.exports, "since", (json_int_t)who.since, "job",
                     who.job, "object", who.object);
}

static const Entity *agent_of(const Stray *stray)
{
    return site_get(stray->strays->workers->slots->site, stray->agent);
}

static Claimant describe(const Ticket *ticket)
{
    const Stray *stray = ticket->line->owner;
    Claimant who = stray->claimant;
    who.lost_agent = agent_of(stray) ? entity_name(agent_of(stray)) : "-";
    return who;
}

static void say(const Stray *stray, const char *news)
{
    const Workers *workers = stray->strays->workers;
    if (site_get(workers->slots->site, stray->job))
        job_log_say(workers->log, stray->job, stray->claimant.object ?: "dmfs", "%s", news);
}

static void count(Stray *stray, int change)
{
    FOR_EACH_SIDE (side) {
        SitePool *pool = (SitePool *)stray->heir.ticket.demand.pools[side];
        if (pool) {
            pool->users += (uint32_t)change;
            pool->strays += (uint32_t)change;
        }
    }
}

static void stray_free(Stray *stray)
{
    process_store_forget(stray->strays->processes, &stray->row);
    json_decref(stray->whereabouts);
    g_free(stray);
}

static void release(Stray *stray, const char *news)
{
    say(stray, news);
    timer_clear(&stray->pause);
    if (stray->sweeper)
        link_stop_sweep(stray->sweeper);
    g_queue_remove(&stray->strays->all, stray);
    slots_release(stray->strays->workers->slots, &stray->heir.ticket);
    count(stray, -1);
    stray_free(stray);
}

static void sweep(void *data);

static void on_swept(void *data, bool is_clean)
{
    Stray *stray = data;
    const Workers *workers = stray->strays->workers;
    stray->sweeper = NULL;
    if (!is_clean) {
        timer_set(&stray->pause, PAUSE_GRACES * links_times(workers->links).grace, sweep, stray);
        return;
    }
    release(stray, "the lost agent has answered and its mover is gone, so what that held is free");
    slots_dispatch(workers->slots);
}

static void sweep(void *data)
{
    Stray *stray = data;
    stray->sweeper = link_sweep(stray->strays->workers->links, stray->whereabouts, on_swept, stray);
}

// False if there is nothing to hold.
static bool read_claim(Stray *stray, const Slots *slots)
{
    json_int_t agent = 0;
    json_int_t job = 0;
    json_int_t since = 0;
    json_int_t systems[SIDE_COUNT];
    json_int_t sessions[SIDE_COUNT];
    int slot = 0;
    int exports = 0;
    json_t *claim = json_object_get(stray->whereabouts, "claim");
    if (json_unpack(claim, "{sI sI s[[II][II]] sb sb sI}", "agent", &agent, "caller", &job, "sides",
                    &systems[0], &sessions[0], &systems[1], &sessions[1], "slot", &slot, "exports",
                    &exports, "since", &since) != 0)
        return false;
    stray->agent = (EntityId)agent;
    stray->job = (EntityId)job;
    stray->claimant = (Claimant){since, .job = json_string_value(json_object_get(claim, "job")),
                                 .object = json_string_value(json_object_get(claim, "object"))};

    Ticket *ticket = &stray->heir.ticket;
    Pool **pools = ticket->demand.pools;
    ticket->line = &stray->line;
    ticket->demand.slot = slot;
    ticket->demand.exports = exports;
    FOR_EACH_SIDE (side) {
        pools[side] = (Pool *)slots_pool(slots, (EntityId)systems[side]);
        ticket->sessions[side] = (uint32_t)sessions[side];
    }
    // The scheduler knows a ticket with only one system by its target.
    if (!pools[SIDE_TARGET]) {
        pools[SIDE_TARGET] = g_steal_pointer(&pools[SIDE_SOURCE]);
        ticket->sessions[SIDE_TARGET] = ticket->sessions[SIDE_SOURCE];
    }
    return pools[SIDE_TARGET] && agent_of(stray);
}

void strays_adopt(Strays *strays, const ProcessRow *launcher)
{
    static const LineOps OPS = {.describe = describe};
    Stray *stray = g_new(Stray, 1);
    *stray = (Stray){.line = {.ops = &OPS, .owner = stray},
                     .strays = strays,
                     .row.id = launcher->id,
                     .whereabouts = json_loads(launcher->command ?: "", 0, NULL)};
    if (!read_claim(stray, strays->workers->slots)) {
        stray_free(stray);
        return;
    }
    g_queue_push_tail(&strays->all, stray);
    count(stray, 1);
    slots_inherit(strays->workers->slots, &stray->heir);
    g_autofree char *news = g_strdup_printf(
        "a mover may still run on the agent %s, and keeps its %s until that host answers; if the "
        "host is gone for good, rmdir the agent",
        entity_name(agent_of(stray)), stray->heir.ticket.demand.slot ? "load slot" : "sessions");
    say(stray, news);
    timer_set(&stray->pause, 0, sweep, stray);
}

void strays_follow(Strays *strays)
{
    for (GList *link = strays->all.head, *next = NULL; link; link = next) {
        next = link->next;
        if (!agent_of(link->data))
            release(link->data, "the lost agent was removed, so what its mover held is free");
    }
}
