// The one transaction that puts a group's new rows into the target, with its foreign keys valid.
#include "engine/movers/postgres/publish.h"

#include "engine/base/text.h"
#include "engine/movers/common/reply.h"
#include "engine/movers/postgres/clear.h"
#include "engine/movers/postgres/memory.h"
#include "engine/movers/postgres/patch.h"
#include "engine/movers/postgres/receipt.h"
#include "engine/movers/postgres/stage.h"

enum {
    DIRECT_PATIENCE = 4, // attempts at a lock while the source's rows wait
    // Readers get so many turns before the slow way is taken, and one more for each second of it.
    READERS_TURNS = 6,
    SLOW_BYTES_A_SECOND = 30 << 20,
};

#define USE_WORKERS "SET LOCAL max_parallel_workers_per_gather TO DEFAULT;"

static int compare_creation(const void *one, const void *other)
{
    const Recipe *first = (*(const Arrival *const *)one)->recipe;
    const Recipe *second = (*(const Arrival *const *)other)->recipe;
    const int64_t lead = first->creation_order - second->creation_order;
    // By name, two jobs take their locks in the same order.
    return lead != 0 ? (lead > 0) - (lead < 0)
                     : strcmp(recipe_sql(first, PART_TARGET), recipe_sql(second, PART_TARGET));
}

// A stronger lock needs more rights. Turning off a trigger takes the middle one.
static LockMode choose_lock(const Group *group, const Arrival *arrival)
{
    if (arrival->task.mode == TASK_REPLACE)
        return group->admits_readers ? LOCK_OUT_WRITERS : LOCK_OUT_ALL;
    return arrival_is_patched(arrival) || recipe_has(arrival->recipe, PART_BEFORE_ROWS)
               ? LOCK_OUT_WRITERS
               : LOCK_TO_INSERT;
}

static void list_locks(Group *group)
{
    g_clear_pointer(&group->locks, locks_free);
    group->locks = locks_new();
    for (guint i = 0; i < group->arrivals->len; i++) {
        const Arrival *arrival = group_arrival(group, i);
        if (!arrival->recipe->creates_table && !arrival->is_kept)
            locks_add(group->locks, intern(recipe_sql(arrival->recipe, PART_TARGET)),
                      arrival->recipe->is_partitioned, choose_lock(group, arrival));
    }
}

void delivery_init(Delivery *delivery, Backoff *backoff, GPtrArray *arrivals, bool is_direct)
{
    *delivery = (Delivery){{backoff->session, arrivals, .leaves = json_object(),
                            .kept = g_string_chunk_new(4096), .is_direct = is_direct},
                           .backoff = backoff};
    for (LiftKind kind = 0; kind < LIFT_KINDS; kind++)
        delivery->restore[kind] = g_string_new(NULL);
    g_ptr_array_sort(arrivals, compare_creation);
    for (guint i = 0; i < arrivals->len; i++) {
        Arrival *arrival = arrivals->pdata[i];
        arrival->is_large = arrival->recipe->is_fetched ? arrival->recipe->bytes >= LARGE_BYTES
                                                        : arrival->sent.rows >= LARGE_ROWS;
        arrival->is_deleted = false;
        arrival->patch.stage = intern(recipe_sql(arrival->recipe, PART_STAGE));
    }
    list_locks(&delivery->group);
}

void delivery_clear(Delivery *delivery)
{
    locks_free(delivery->group.locks);
    json_decref(delivery->group.leaves);
    g_string_chunk_free(delivery->group.kept);
    for (LiftKind kind = 0; kind < LIFT_KINDS; kind++)
        g_string_free(delivery->restore[kind], true);
}

bool delivery_begin(Delivery *delivery, GError **error)
{
    const Group *group = &delivery->group;
    g_autoptr(json_t) receipt = NULL;
    if (!session_run(group->target, error, "BEGIN"))
        return false;
    for (guint i = 0; i < group->arrivals->len; i++) {
        const Assignment *task = &group_arrival(group, i)->task;
        if (task->mode != TASK_APPEND)
            continue;
        receipt = receipt ?: receipt_make(group->target, error);
        if (!receipt)
            return false;
        reply("receipt", json_pack("{ss sO}", "object", task->object, "receipt", receipt));
    }
    return true;
}

// Runs the script, and empties it for the next.
static bool run(const Group *group, GString *script, GError **error)
{
    const bool is_done = session_run(group->target, error, "%s", script->str);
    g_string_truncate(script, 0);
    return is_done;
}

// Always false. Call it before the session runs another script.
static bool blame_by_mark(Delivery *delivery)
{
    const int64_t place = delivery->group.target->mark;
    delivery->culprit = place >= 0 ? group_arrival(&delivery->group, place) : NULL;
    return false;
}

static bool starts_empty(const Arrival *arrival)
{
    return !arrival->recipe->creates_table && !assignment_keeps_rows(&arrival->task);
}

static bool rebuilds_indexes(const Arrival *arrival)
{
    return starts_empty(arrival) && arrival->is_large;
}

static bool is_deleted(const Arrival *arrival)
{
    return arrival->is_deleted;
}

static bool loses_rows(const Arrival *arrival)
{
    return arrival->is_deleted || arrival_is_patched(arrival);
}

static bool group_has(const Group *group, bool (*test)(const Arrival *))
{
    for (guint i = 0; i < group->arrivals->len; i++) {
        if (test(group_arrival(group, i)))
            return true;
    }
    return false;
}

static bool lift_kind(Delivery *delivery, LiftKind kind, GError **error)
{
    return lift(&delivery->group, kind, delivery->restore[kind], error);
}

// Most tables stand alone, and have nothing in the way but their indexes. For a small one, asking
// about each kind of obstacle would take longer than the copy.
static bool check_targets(const Group *group, bool *is_simple, GError **error)
{
    g_autoptr(GString) script = g_string_new(NULL);
    group_append_part(group, PART_LOCK, script);
    group_append_part(group, PART_CHECK_TARGET, script);
    const Arrival *first = group_arrival(group, 0);
    *is_simple = !group_has(group, starts_empty) && !group->is_forced;
    if (*is_simple || !group->is_direct || first->recipe->is_partitioned)
        return run(group, script, error);
    const char *table = recipe_sql(first->recipe, PART_TARGET);
    g_autoptr(PGresult) obstacles = session_query(
        group->target, error,
        "%sSELECT FROM pg_constraint WHERE conrelid = %L::regclass AND NOT convalidated"
        " UNION ALL SELECT FROM pg_publication"
        " WHERE %s OR NOT pubtruncate OR pg_partition_root(%L) IS NOT NULL",
        script->str, table, first->is_large ? "true" : "false", table);
    *is_simple = PQntuples(obstacles) == 0;
    return obstacles != NULL;
}

// A partition's keys are those of its whole family.
static const char KEYS_TO_MEMBERS[] =
    "SELECT bool_or(conrelid IN (SELECT oid FROM tree)),"
    "  bool_or(conrelid NOT IN (SELECT oid FROM tree WHERE is_replaced)"
    "          AND confrelid IN (SELECT oid FROM tree WHERE is_replaced)),"
    "  bool_or(confrelid IN (SELECT oid FROM tree WHERE is_replaced)) "
    "FROM pg_constraint WHERE contype = 'f' AND confrelid IN (SELECT oid FROM tree)";

static bool lift_obstacles(Delivery *delivery, GError **error)
{
    const Group *group = &delivery->group;
    g_autoptr(PGresult) before = group_query(group, KEYS_TO_MEMBERS, error);
    if (!before || !lift_kind(delivery, LIFT_KEYS, error))
        return false;
    g_autoptr(PGresult) after = group_query(group, KEYS_TO_MEMBERS, error);
    delivery->keeps_keys = after && result_flag(after, 0, 0);
    delivery->is_bound = after && result_flag(after, 0, 2);
    return after && clear_choose(group, delivery->is_bound, result_flag(before, 0, 1), error) &&
           lift_kind(delivery, LIFT_CHECKS, error);
}

static bool lift_beside_readers(Delivery *delivery, GError **error)
{
    for (guint i = 0; i < delivery->group.arrivals->len; i++) {
        Arrival *arrival = group_arrival(&delivery->group, i);
        arrival->is_deleted = starts_empty(arrival) && arrival->task.mode == TASK_REPLACE;
    }
    delivery->keeps_keys = false;
    return lift_kind(delivery, LIFT_KEY_TRIGGERS, error) && lift_kind(delivery, LIFT_HOOKS, error);
}

static bool lift_all(Delivery *delivery, bool is_simple, GError **error)
{
    if (delivery->group.admits_readers)
        return lift_beside_readers(delivery, error);
    if (!is_simple && !lift_obstacles(delivery, error))
        return false;
    // A key that stays looks for each deleted row in the other table.
    const bool needs_indexes = delivery->is_bound && group_has(&delivery->group, is_deleted);
    return (!group_has(&delivery->group, loses_rows) || lift_kind(delivery, LIFT_HOOKS, error)) &&
           (!group_has(&delivery->group, rebuilds_indexes) || needs_indexes ||
            lift_kind(delivery, LIFT_INDEXES, error));
}

static bool make_room(void *data, GError **error)
{
    Delivery *delivery = data;
    const Group *group = &delivery->group;
    delivery->keeps_keys = true;
    delivery->is_bound = false;
    for (LiftKind kind = 0; kind < LIFT_KINDS; kind++)
        g_string_truncate(delivery->restore[kind], 0);
    bool is_simple = false;
    if (!check_targets(group, &is_simple, error) || !lift_all(delivery, is_simple, error))
        return blame_by_mark(delivery);
    g_autoptr(GString) script = g_string_new(NULL);
    group_append_part(group, PART_BEFORE_ROWS, script);
    g_string_append(script, USERS_PATH);
    clear_append(group, delivery->is_bound, script);
    g_string_append(script, WAIT_FREELY);
    return run(group, script, error) || blame_by_mark(delivery);
}

// The keys that stay are checked at the end of a statement. So with one statement for all the
// tables, their order does not matter, and neither do cycles.
static bool insert_rows(Delivery *delivery, GError **error)
{
    Group *group = &delivery->group;
    g_autoptr(GString) script = g_string_new(NULL);
    g_autoptr(GString) inserts = g_string_new(NULL);
    for (guint i = 0; i < group->arrivals->len; i++) {
        const Arrival *arrival = group_arrival(group, i);
        const char *insert = recipe_sql(arrival->recipe, PART_INSERT);
        if (!*insert || arrival_is_patched(arrival))
            continue;
        if (delivery->keeps_keys) {
            sql_append(sql_separate(inserts, ","), "insert_%s AS (%s)", text_number(i).text,
                       insert);
        } else {
            group_append_mark(group, i, script);
            sql_append(script, "%s;", insert);
        }
    }
    if (group_has(group, arrival_is_patched))
        return run(group, script, error) && patches_apply(group, inserts->str, error);
    if (inserts->len > 0)
        sql_append(script, "WITH %s SELECT;", inserts->str);
    return run(group, script, error);
}

static void append_checksums(const Group *group, GString *script)
{
    for (guint i = 0; i < group->arrivals->len; i++) {
        const Arrival *arrival = group_arrival(group, i);
        if (!arrival->task.wants_checksum)
            continue;
        group_append_mark(group, i, script);
        checksum_append_check(script, arrival->recipe, arrival->sent,
                              arrival->task.mode != TASK_REPLACE && !arrival->task.is_sync &&
                                  !arrival->recipe->creates_table);
    }
}

// A stage that has become its table was analyzed beside the other tasks.
static void append_analysis(const Group *group, GString *script)
{
    for (guint i = 0; i < group->arrivals->len; i++) {
        const Arrival *arrival = group_arrival(group, i);
        const Recipe *recipe = arrival->recipe;
        if (recipe_stage_becomes_table(recipe) || arrival->is_kept ||
            (arrival_is_patched(arrival) && !arrival->patch.outdates_statistics))
            continue;
        group_append_mark(group, i, script);
        sql_append(script, "ANALYZE %s;", recipe_sql(recipe, PART_TARGET));
    }
}

// Sequences come last, as a rollback does not move them back.
static bool complete_tables(Delivery *delivery, GError **error)
{
    const Group *group = &delivery->group;
    // A table cannot be altered while checks of its rows are still to come.
    g_autoptr(GString) script =
        g_string_new("SET CONSTRAINTS ALL IMMEDIATE;" USE_WORKERS USERS_PATH);
    append_checksums(group, script);
    if (!run(group, script, error))
        return blame_by_mark(delivery);

    group_append_part(group, PART_AFTER_ROWS, script);
    g_string_append(script, USERS_PATH);
    for (LiftKind kind = LIFT_KINDS - 1; kind > LIFT_KEYS; kind--)
        g_string_append(script, delivery->restore[kind]->str);
    append_analysis(group, script);
    sql_append(script, "%s%s", group->is_direct ? "" : WAIT_BRIEFLY,
               delivery->restore[LIFT_KEYS]->str);
    group_append_part(group, PART_FOREIGN_KEYS, script);
    g_string_append(script, WAIT_FREELY EMPTY_PATH);
    group_append_part(group, PART_COUNTERS, script);
    return run(group, script, error) ? memories_note(group, error) : blame_by_mark(delivery);
}

// A server that recovers from a crash empties its unlogged tables, and may lack its last commits.
static bool check_stages(Delivery *delivery, GError **error)
{
    const Group *group = &delivery->group;
    g_autoptr(GString) script = g_string_new(USE_WORKERS USERS_PATH);
    for (guint i = 0; i < group->arrivals->len; i++) {
        const Arrival *arrival = group_arrival(group, i);
        // Nothing else would read those rows again.
        if (!recipe_has(arrival->recipe, PART_STAGE) ||
            (arrival->is_witnessed && recipe_stage_becomes_table(arrival->recipe)))
            continue;
        const char *stage = recipe_sql(arrival->recipe, PART_STAGE);
        const ShortText rows = text_number(arrival->sent.rows);
        group_append_mark(group, i, script);
        sql_append(script,
                   "LOCK %s; SELECT pg_catalog.concat('the staging table of ', %L, ' has ', rows,"
                   " ' rows, but the source gave %s') AS refusal"
                   " FROM (SELECT pg_catalog.count(*) AS rows FROM %s) stage WHERE rows <> %s;",
                   stage, arrival->task.object, rows.text, stage, rows.text);
    }
    g_string_append(script, EMPTY_PATH);
    return run(group, script, error) || blame_by_mark(delivery);
}

static bool is_fetched(const Arrival *arrival)
{
    return arrival->recipe->is_fetched;
}

static bool move_in(void *data, GError **error)
{
    Delivery *delivery = data;
    const Group *group = &delivery->group;
    if ((group_has(group, arrival_is_gathered) && !delivery->gather(delivery, error)) ||
        !make_room(delivery, error) ||
        (group_has(group, is_fetched) && !delivery->fetch(delivery, error)))
        return false;
    return insert_rows(delivery, error) ? complete_tables(delivery, error)
                                        : blame_by_mark(delivery);
}

static bool is_synced(const Arrival *arrival)
{
    return arrival->task.is_sync;
}

// Readers that always overlap, or that take the tables in opposite orders, never leave a moment at
// which all the locks are free.
static bool consider_admitting_readers(Delivery *delivery, GError **error)
{
    Group *group = &delivery->group;
    int64_t bytes = 0;
    for (guint i = 0; i < group->arrivals->len; i++)
        bytes += group_arrival(group, i)->task.size;
    // A sync does not wait for one long reader either.
    const Backoff *backoff = delivery->backoff;
    if (group->admits_readers || !group_has(group, starts_empty) ||
        (group_has(group, is_synced) ? backoff->attempts : backoff->turns) <
            READERS_TURNS + bytes / SLOW_BYTES_A_SECOND)
        return true;
    if (!clear_can_admit_readers(group, &group->admits_readers, error))
        return false;
    if (group->admits_readers)
        list_locks(group);
    return true;
}

// As locks_hold.
static bool hold(Delivery *delivery, unsigned patience, LockedWork *work, GError **error)
{
    for (unsigned pauses = 1;; pauses++) {
        g_autoptr(GError) failure = NULL;
        if (consider_admitting_readers(delivery, &failure) &&
            locks_hold(delivery->group.locks, delivery->backoff, 1, work, delivery, &failure))
            return true;
        if (failure->code != ERROR_BUSY || pauses == patience) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
}

bool delivery_publish(Delivery *delivery, GError **error)
{
    const Group *group = &delivery->group;
    if (!check_stages(delivery, error))
        return false;
    if (hold(delivery, 0, move_in, error)) {
        delivery->culprit = NULL;
        return session_commit(group->target, error);
    }
    for (guint i = 0; i < group->arrivals->len; i++) {
        const Arrival *arrival = group_arrival(group, i);
        if (g_strcmp0(locks_refused(group->locks), recipe_sql(arrival->recipe, PART_TARGET)) == 0)
            delivery->culprit = arrival;
    }
    return false;
}

void publish_tidy(Session *target, const GPtrArray *arrivals)
{
    g_autoptr(GPtrArray) stages = g_ptr_array_new();
    for (guint i = 0; i < arrivals->len; i++) {
        const Recipe *recipe = ((const Arrival *)arrivals->pdata[i])->recipe;
        if (recipe_has(recipe, PART_INSERT))
            g_ptr_array_add(stages, (void *)recipe_sql(recipe, PART_STAGE));
    }
    stages_drop(target, stages);
}

// An append locks out no reader, and has only one receipt to give.
bool delivery_may_give_up(const Delivery *delivery)
{
    return group_arrival(&delivery->group, 0)->task.mode != TASK_APPEND;
}

bool delivery_open(Delivery *delivery, bool is_large, GError **error)
{
    group_arrival(&delivery->group, 0)->is_large = is_large;
    return hold(delivery, delivery_may_give_up(delivery) ? DIRECT_PATIENCE : 0, make_room, error);
}

bool delivery_may_freeze(const Delivery *delivery, const Arrival *arrival)
{
    const bool is_truncated = arrival->task.mode == TASK_REPLACE && !arrival->is_deleted;
    return group_can_freeze(&delivery->group, arrival) &&
           (arrival->recipe->creates_table || is_truncated);
}

bool delivery_close(Delivery *delivery, GError **error)
{
    return complete_tables(delivery, error) && session_commit(delivery->group.target, error);
}

static bool do_nothing(void *data G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return true;
}

bool delivery_await_lock(Delivery *delivery, GError **error)
{
    const Group *group = &delivery->group;
    return session_run(group->target, error, "BEGIN") && hold(delivery, 0, do_nothing, error) &&
           session_run(group->target, error, "ROLLBACK");
}
