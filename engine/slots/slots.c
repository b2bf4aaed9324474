// The scheduler at work: its pools and agents follow the site, and its admissions are acted on.
#include "engine/slots/slots.h"

#include "engine/base/queue.h"
#include "engine/model/hours.h"

enum {
    SUSPECT_SECONDS = 300
};

SitePool *slots_pool(const Slots *slots, EntityId system)
{
    return g_hash_table_lookup(slots->pools, GUINT_TO_POINTER(system));
}

SiteAgent *slots_agent(const Slots *slots, EntityId agent)
{
    return g_hash_table_lookup(slots->agents, GUINT_TO_POINTER(agent));
}

const Entity *slots_ticket_agent(const Ticket *ticket, guint index)
{
    const SiteAgent *agent = ticket->agents->pdata[index];
    return site_get(agent->slots->site, agent->id);
}

const Entity *slots_nearest_agent(const Slots *slots)
{
    const Entity *found = NULL;
    int best = 0;
    FOR_EACH_ENTITY (entity, slots->site, ENTITY_AGENT) {
        const Agent *agent = &slots_agent(slots, entity->id)->agent;
        const bool is_local = entity_number(entity, SETTING_LAUNCHER) == LAUNCHER_LOCAL;
        const int rank = agent->is_online ? 1 + !agent->is_suspect + is_local : 0;
        if (rank > best) {
            found = entity;
            best = rank;
        }
    }
    return found;
}

// Returns whether the time of its next change is another than before.
static bool follow_system(Slots *slots, const Entity *system)
{
    const Record *config = site_config(slots->site)->record;
    g_autoptr(Hours) hours = hours_new(system->record, config);
    const int64_t now = clock_now();
    SystemCapacity capacity = plan_capacity(system->record, config);
    const uint32_t most = capacity.slots;
    const int64_t next_hours = hours_next_change(hours, most, now);
    capacity.slots = hours_lower(hours, most, now);
    SitePool *pool = slots_pool(slots, system->id);
    if (!pool) {
        pool = g_new(SitePool, 1);
        *pool = (SitePool){
            .id = system->id,
            .lock_lines = g_hash_table_new_full(NULL, NULL, NULL, g_free),
            .announced_limit = capacity.slots,
            .next_hours = INT64_MAX,
        };
        g_hash_table_insert(slots->pools, GUINT_TO_POINTER(system->id), pool);
    }
    if (capacity.sessions > pool->pool.sessions.limit)
        scheduler_reconsider(&slots->scheduler);
    pool_set_capacity(&pool->pool, capacity);
    pool->pool.is_online = entity_number(system, SETTING_ONLINE);
    pool->is_lowered_by_hours = capacity.slots < most;
    g_queue_push_tail(&slots->changed_pools, GUINT_TO_POINTER(system->id));
    const bool has_moved = pool->next_hours != next_hours;
    pool->next_hours = next_hours;
    return has_moved;
}

static void on_hours(void *data);

static void set_alarm(Slots *slots)
{
    int64_t next = INT64_MAX;
    GHashTableIter pools;
    g_hash_table_iter_init(&pools, slots->pools);
    for (const SitePool *pool = NULL; g_hash_table_iter_next(&pools, NULL, (void **)&pool);)
        next = MIN(next, pool->next_hours);
    alarm_set(&slots->alarm, next, on_hours, slots);
}

static void follow_systems(Slots *slots)
{
    FOR_EACH_ENTITY (system, slots->site, ENTITY_SYSTEM)
        follow_system(slots, system);
    set_alarm(slots);
}

static void on_hours(void *data)
{
    follow_systems(data);
    slots_dispatch(data);
}

static void pardon(SiteAgent *agent)
{
    agent->agent.is_suspect = false;
    timer_clear(&agent->pardon);
}

static void on_pardon_due(void *data)
{
    SiteAgent *agent = data;
    pardon(agent);
    slots_dispatch(agent->slots);
}

void slots_suspect(Slots *slots, const char *name)
{
    const Entity *entity = site_find(slots->site, ENTITY_AGENT, name);
    SiteAgent *agent = entity ? slots_agent(slots, entity->id) : NULL;
    if (!agent)
        return;
    pardon(agent);
    agent->agent.is_suspect = true;
    timer_set(&agent->pardon, SUSPECT_SECONDS * 1000, on_pardon_due, agent);
}

static void follow_agent(Slots *slots, const Entity *entity)
{
    SiteAgent *agent = slots_agent(slots, entity->id);
    if (!agent) {
        agent = g_new(SiteAgent, 1);
        *agent = (SiteAgent){.id = entity->id, .slots = slots};
        g_hash_table_insert(slots->agents, GUINT_TO_POINTER(entity->id), agent);
        g_queue_push_tail(&slots->scheduler.agents, agent);
    }
    pardon(agent);
    agent->agent.tasks.limit = (uint32_t)entity_number(entity, SETTING_MAX_TASKS);
    agent->agent.is_online = entity_number(entity, SETTING_ONLINE);
}

void slots_follow(Slots *slots, const Entity *entity)
{
    if (entity->kind == ENTITY_SYSTEM && follow_system(slots, entity))
        set_alarm(slots);
    else if (entity->kind == ENTITY_AGENT)
        follow_agent(slots, entity);
    else if (entity->kind == ENTITY_CONFIG)
        follow_systems(slots);
}

Slots *slots_new(const Site *site, const EventListener *listener)
{
    Slots *slots = g_new(Slots, 1);
    *slots = (Slots){site, listener, .pools = g_hash_table_new(NULL, NULL),
                     .agents = g_hash_table_new(NULL, NULL)};
    scheduler_init(&slots->scheduler);
    for (EntityKind kind = ENTITY_SYSTEM; kind <= ENTITY_AGENT; kind++)
        FOR_EACH_ENTITY (entity, site, kind)
            slots_follow(slots, entity);
    return slots;
}

bool slots_is_in_use(const Slots *slots, const Entity *entity)
{
    const SitePool *pool = slots_pool(slots, entity->id);
    const SiteAgent *agent = slots_agent(slots, entity->id);
    return (pool && pool->users > 0) || (agent && agent->agent.tasks.used > 0);
}

void slots_forget(Slots *slots, const Entity *entity)
{
    g_autofree SitePool *pool = slots_pool(slots, entity->id);
    g_autofree SiteAgent *agent = slots_agent(slots, entity->id);
    g_hash_table_remove(pool ? slots->pools : slots->agents, GUINT_TO_POINTER(entity->id));
    if (pool)
        g_hash_table_unref(pool->lock_lines);
    if (pool && pool->next_hours != INT64_MAX)
        set_alarm(slots);
    if (agent) {
        pardon(agent);
        g_queue_remove(&slots->scheduler.agents, agent);
    }
}

static void note_slot(Slots *slots, const Ticket *ticket)
{
    const SitePool *pool = (SitePool *)ticket->demand.pools[SIDE_TARGET];
    if (ticket->state == TICKET_ADMITTED && ticket->demand.slot)
        g_queue_push_tail(&slots->changed_pools, GUINT_TO_POINTER(pool->id));
}

static const Ticket *find_forerunner(const Ticket *ticket)
{
    const Claimant own = ticket->line->ops->describe(ticket);
    FOR_EACH_LINK (link, &ticket->demand.pools[SIDE_TARGET]->holders) {
        const Ticket *holder = link->data;
        const Claimant who = holder->line->ops->describe(holder);
        if (who.since == own.since && g_strcmp0(who.job, own.job) == 0 &&
            g_strcmp0(who.object, own.object) == 0)
            return holder;
    }
    return NULL;
}

void slots_inherit(Slots *slots, Heir *heir)
{
    heir->forerunner = find_forerunner(&heir->ticket);
    if (heir->forerunner) {
        g_queue_push_tail(&slots->heirs, heir);
        return;
    }
    scheduler_impose(&heir->ticket, heir->ticket.line);
    note_slot(slots, &heir->ticket);
}

void slots_release(Slots *slots, Ticket *ticket)
{
    note_slot(slots, ticket);
    scheduler_remove(&slots->scheduler, ticket);
    for (guint left = slots->heirs.length; left > 0; left--) {
        Heir *heir = g_queue_pop_head(&slots->heirs);
        if (heir->forerunner == ticket)
            slots_inherit(slots, heir);
        else if (&heir->ticket != ticket)
            g_queue_push_tail(&slots->heirs, heir);
    }
}

// A slot that passes straight from one holder to the next changes no number, and is no event.
static void announce_slots(Slots *slots)
{
    for (EntityId id = 0; (id = GPOINTER_TO_UINT(g_queue_pop_head(&slots->changed_pools)));) {
        SitePool *pool = slots_pool(slots, id);
        if (!pool || (pool->announced_used == pool->pool.slots.used &&
                      pool->announced_limit == pool->pool.slots.limit))
            continue;
        pool->announced_used = pool->pool.slots.used;
        pool->announced_limit = pool->pool.slots.limit;
        pool->announced_at = clock_now();
        event_announce(slots->listener,
                       &(Event){EVENT_SLOT, site_get(slots->site, id),
                                .used = pool->pool.slots.used, .capacity = pool->pool.slots.limit,
                                .waiting = pool->pool.waiting});
    }
}

void slots_dispatch(Slots *slots)
{
    // Acting on an admission can give the slot straight back.
    slots->dispatch_again = true;
    if (slots->is_dispatching)
        return;
    slots->is_dispatching = true;
    while (slots->dispatch_again) {
        slots->dispatch_again = false;
        g_autoptr(GPtrArray) admitted = g_ptr_array_new();
        scheduler_pass(&slots->scheduler, admitted);
        for (guint i = 0; i < admitted->len; i++) {
            Ticket *ticket = admitted->pdata[i];
            note_slot(slots, ticket);
            ticket->line->ops->admit(ticket);
        }
    }
    slots->is_dispatching = false;
    announce_slots(slots);
}
