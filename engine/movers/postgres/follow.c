// The setting `schema follow`: gives the target what the source's schema has gained.
//
// It works in rounds: read the target, and try each difference. What one round creates has its
// parts and comments added by the next, and what came too soon is tried again.
#include "engine/movers/postgres/follow.h"

#include "engine/base/text.h"
#include "engine/movers/common/reply.h"
#include "engine/movers/postgres/change.h"
#include "engine/movers/postgres/columns.h"
#include "engine/movers/postgres/counter.h"
#include "engine/movers/postgres/definition.h"
#include "engine/movers/postgres/difference.h"
#include "engine/movers/postgres/pair.h"
#include "engine/movers/postgres/placement.h"
#include "engine/movers/postgres/scope.h"
#include "engine/movers/postgres/snapshot.h"

typedef struct {
    Inventory *inventory;
    bool is_early;
    bool has_new_names;
    Scope scope;
    GArray *wanted;       // the source's features, under the target's names
    GArray *present;      // the target's, as of the latest round
    GHashTable *moves;    // by the target's names for their relations
    GHashTable *applied;  // wanted features; two versions may never write one alike
    GHashTable *refusals; // the target's messages in the latest round, by wanted features
} Follower;

static void follower_clear(Follower *follower)
{
    scope_clear(&follower->scope);
    g_clear_pointer(&follower->wanted, g_array_unref);
    g_clear_pointer(&follower->present, g_array_unref);
    g_hash_table_unref(follower->moves);
    g_hash_table_unref(follower->applied);
    g_hash_table_unref(follower->refusals);
    g_hash_table_remove_all(follower->inventory->placements);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Follower, follower_clear)

static Follower follower_new(Inventory *inventory, bool is_early)
{
    return (Follower){
        .inventory = inventory,
        .is_early = is_early,
        .moves = g_hash_table_new(NULL, NULL),
        .applied = g_hash_table_new(NULL, NULL),
        .refusals = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
}

static GArray *read_features(const Follower *follower, Side side, GError **error)
{
    const Inventory *inventory = follower->inventory;
    const bool is_target = side == SIDE_TARGET;
    g_autoptr(GString) tables = g_string_new(NULL);
    g_autoptr(GString) others = g_string_new(NULL);
    for (guint i = 0; i < inventory->moves->len; i++) {
        const Move *move = inventory->moves->pdata[i];
        if (!move->error && !move_creates_table(move))
            text_append_number(sql_separate(tables, ","),
                               is_target ? move->target.oid : move->source.oid);
    }
    // A sequence with a new name has no counterpart, and its table does not own it at first.
    g_autoptr(GString) named = g_string_new(NULL);
    for (guint i = 0; is_target && follower->has_new_names && i < follower->wanted->len; i++) {
        const Feature *feature = &g_array_index(follower->wanted, Feature, i);
        if (feature->kind == FEATURE_CREATION && feature_is_of(feature, "SEQUENCE"))
            sql_append(sql_separate(named, ","), "%L", feature->relation);
    }
    for (guint i = 0; i < follower->scope.members->len; i++) {
        const Prerequisite *one = &g_array_index(follower->scope.members, Prerequisite, i);
        if (!follower->is_early || !one->relation || one->is_sequence)
            text_append_number(sql_separate(others, ","), is_target ? one->counterpart : one->oid);
    }
    return features_read(is_target ? inventory->target : inventory->source,
                         &(FeatureSelection){tables->str, others->str, named->str,
                                             follower->scope.schemas, is_target,
                                             follower->is_early},
                         error);
}

// The parts of a table that is renamed get new names too.
static void rename_feature(const Inventory *inventory, Feature *feature)
{
    const char **texts[] = {&feature->relation, &feature->parent,    &feature->whole,
                            &feature->key,      &feature->statement, &feature->likeness};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = *texts[i] ? placement_final_text(inventory, *texts[i]) : NULL;
}

static bool read_scope(Follower *follower, GError **error)
{
    follower->has_new_names = definitions_place_all(follower->inventory);
    return scope_read(follower->inventory, follower->is_early, &follower->scope, error);
}

static void name_wanted(const Follower *follower)
{
    for (guint i = 0; i < follower->wanted->len; i++) {
        Feature *feature = &g_array_index(follower->wanted, Feature, i);
        Move *move = placement_move(follower->inventory, feature->relation);
        if (follower->has_new_names && feature->relation)
            rename_feature(follower->inventory, feature);
        if (move)
            g_hash_table_insert(follower->moves, (void *)feature->relation, move);
    }
}

// The source is read only once.
static bool read_side(Side side, void *data, GError **error)
{
    Follower *follower = data;
    if (side == SIDE_TARGET) {
        g_clear_pointer(&follower->present, g_array_unref);
        follower->present = read_features(follower, side, error);
        return follower->present != NULL;
    }
    if (!follower->wanted && (follower->wanted = read_features(follower, side, error)))
        name_wanted(follower);
    return follower->wanted != NULL;
}

static Move *move_of(const Follower *follower, const Feature *feature)
{
    return g_hash_table_lookup(follower->moves, feature->relation);
}

static GPtrArray *read_differences(Follower *follower, GError **error)
{
    // New names say what to look for on the target.
    if (!prerequisites_match(follower->inventory, follower->scope.members, error) ||
        (follower->has_new_names && !read_side(SIDE_SOURCE, follower, error)) ||
        !on_both_sides(read_side, follower, error))
        return NULL;
    g_autoptr(GPtrArray) all = differences_find(follower->wanted, follower->present);
    g_autoptr(GPtrArray) differences = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        const Feature *feature = all->pdata[i];
        bool is_wider = feature->kind != FEATURE_TYPE;
        if (!is_wider && (follower->is_early || follower->inventory->is_trial) &&
            !column_is_wider(follower->inventory, move_of(follower, feature), feature->detail,
                             &is_wider, error))
            return NULL;
        if (is_wider && !g_hash_table_contains(follower->applied, feature))
            g_ptr_array_add(differences, (void *)feature);
    }
    return g_steal_pointer(&differences);
}

static bool is_barred(const Follower *follower, const Feature *feature)
{
    return !feature_is_of(feature, "SEQUENCE") &&
           g_hash_table_contains(follower->scope.barred,
                                 prerequisite_id(feature->catalog, feature->oid));
}

// Done after the rows, these would leave a column or a partition without them.
static bool makes_room(const Feature *feature)
{
    return feature->kind == FEATURE_COLUMN || feature->kind == FEATURE_TYPE ||
           feature->kind == FEATURE_PARTITION;
}

static bool is_due(const Follower *follower, const Feature *feature)
{
    if (feature->kind == FEATURE_FIXED || is_barred(follower, feature))
        return false;
    if (!follower->is_early)
        return !makes_room(feature);
    // Any other function may call on a table that is still to come.
    if (feature_is_of(feature, "ROUTINE"))
        return feature->is_early &&
               g_hash_table_contains(follower->scope.for_rows,
                                     prerequisite_id(feature->catalog, feature->oid));
    return feature->is_early;
}

static void remark(const Follower *follower, const Feature *feature, const char *verdict)
{
    Move *move = move_of(follower, feature);
    if (move)
        move_remark(move, "has %s, which %s", feature->key, verdict);
    else
        inventory_remark(follower->inventory, "the source has %s, which %s", feature->key, verdict);
}

static bool remark_if_left(const Follower *follower, const Feature *feature)
{
    if (feature->kind == FEATURE_FIXED)
        remark(follower, feature,
               "is not the same on the target; drop it there to get the source's");
    else if (is_barred(follower, feature))
        remark(follower, feature,
               "is left out, as it needs a table or a role that the target lacks");
    else
        return false;
    return true;
}

static bool apply_round(Follower *follower, const GPtrArray *differences, GError **error)
{
    // Before the rows, the source's views may need what is still to come.
    g_autoptr(GHashTable) newer = follower->is_early ? NULL : creations_index(follower->wanted);
    g_hash_table_remove_all(follower->refusals);
    for (guint i = 0; i < differences->len; i++) {
        const Feature *feature = differences->pdata[i];
        g_autoptr(GError) refusal = NULL;
        if (!is_due(follower, feature))
            continue;
        if (change_apply(follower->inventory->target, feature, newer, &refusal))
            g_hash_table_add(follower->applied, (void *)feature);
        else if (refusal->code == ECANCELED)
            return REFUSE(error, ECANCELED, "%s", refusal->message);
        else
            g_hash_table_insert(follower->refusals, (void *)feature, g_strdup(refusal->message));
    }
    return true;
}

// Returns the differences that are left.
static GPtrArray *converge(Follower *follower, GError **error)
{
    for (;;) {
        const guint applied = g_hash_table_size(follower->applied);
        g_autoptr(GPtrArray) differences = read_differences(follower, error);
        if (!differences || !apply_round(follower, differences, error))
            return NULL;
        if (g_hash_table_size(follower->applied) == applied)
            return g_steal_pointer(&differences);
        if (follower->is_early && !inventory_read_target_again(follower->inventory, error))
            return NULL;
    }
}

// A function may have to wait for a table.
static bool lacks_prerequisites(const Scope *scope)
{
    for (guint i = 0; i < scope->members->len; i++) {
        const Prerequisite *one = &g_array_index(scope->members, Prerequisite, i);
        if (!one->counterpart && !one->relation && one->catalog != PG_PROC)
            return true;
    }
    return false;
}

// A domain's default may need a sequence, which is a feature; and a column may need that domain.
static GPtrArray *converge_with_prerequisites(Follower *follower, GError **error)
{
    g_autoptr(GPtrArray) none = dump_entries_new();
    const Inventory *inventory = follower->inventory;
    GArray *members = follower->scope.members;
    for (int attempt = 0;; attempt++) {
        if (!prerequisites_match(inventory, members, error) ||
            !prerequisites_create(inventory, members, none, attempt == 0, error))
            return NULL;
        g_autoptr(GPtrArray) left = converge(follower, error);
        if (!left || attempt > 0 || !lacks_prerequisites(&follower->scope))
            return g_steal_pointer(&left);
    }
}

bool follow_before_rows(Inventory *inventory, GError **error)
{
    g_auto(Follower) follower = follower_new(inventory, true);
    g_autoptr(GPtrArray) left =
        read_scope(&follower, error) ? converge_with_prerequisites(&follower, error) : NULL;
    for (guint i = 0; left && i < left->len; i++) {
        const Feature *feature = left->pdata[i];
        const char *refusal = g_hash_table_lookup(follower.refusals, feature);
        Move *move = move_of(&follower, feature);
        // Anything else is tried again after the rows.
        if (!refusal || !makes_room(feature) || move->error)
            continue;
        // The rows may fit the partitions that the target has.
        if (feature->kind == FEATURE_PARTITION)
            move_remark(move, "does not get the partition %s: %s", feature->relation, refusal);
        else
            error_set(&move->error, EINVAL, "cannot follow %s: %s", feature->key, refusal);
    }
    return left != NULL;
}

static bool advance_sequences(const Follower *follower, GError **error)
{
    const Inventory *inventory = follower->inventory;
    g_autoptr(GHashTable) existing = creations_index(follower->present);
    g_autoptr(GPtrArray) counters = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < follower->wanted->len; i++) {
        const Feature *feature = &g_array_index(follower->wanted, Feature, i);
        const Counter counter = {.quoted = feature->relation, .oid = feature->oid};
        // A table's own have been moved with its rows.
        if (feature->kind == FEATURE_CREATION && feature_is_of(feature, "SEQUENCE") &&
            g_hash_table_contains(existing, feature->key) &&
            (!move_of(follower, feature) || g_hash_table_contains(follower->applied, feature)))
            g_ptr_array_add(counters, g_memdup2(&counter, sizeof counter));
    }
    return counters_catch_up(inventory, counters, error);
}

// The features come with the lowest views first.
static bool refresh_views(const Follower *follower, GError **error)
{
    g_autoptr(GHashTable) is_built = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < follower->wanted->len; i++) {
        const Feature *feature = &g_array_index(follower->wanted, Feature, i);
        if (feature->kind == FEATURE_CREATION && g_hash_table_contains(follower->applied, feature))
            g_hash_table_add(is_built, (void *)feature->key);
    }
    g_autoptr(GHashTable) refreshes = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < follower->present->len; i++) {
        const Feature *feature = &g_array_index(follower->present, Feature, i);
        if (feature->kind == FEATURE_ROWS)
            g_hash_table_insert(refreshes, (void *)feature->key, (void *)feature);
    }
    // One that was just created has the right rows, unless it read another that had not.
    bool has_refreshed = false;
    for (guint i = 0; i < follower->wanted->len; i++) {
        const Feature *feature = &g_array_index(follower->wanted, Feature, i);
        const Feature *refresh = g_hash_table_lookup(refreshes, feature->key);
        if (feature->kind != FEATURE_ROWS || !refresh ||
            (!has_refreshed && g_hash_table_contains(is_built, feature->key)))
            continue;
        if (!change_apply(follower->inventory->target, refresh, NULL, error))
            return REFUSE_WITHIN(error, "cannot refresh %s: ", feature->relation);
        has_refreshed = true;
    }
    return true;
}

static bool report_left(const Follower *follower, const GPtrArray *left, GError **error)
{
    const Feature *first = NULL;
    for (guint i = 0; i < left->len; i++) {
        const Feature *feature = left->pdata[i];
        const char *refusal = g_hash_table_lookup(follower->refusals, feature);
        if (remark_if_left(follower, feature) || !refusal)
            continue;
        inventory_remark(follower->inventory, "cannot follow %s: %s", feature->key, refusal);
        first = first ?: feature;
    }
    for (guint i = 0; i < follower->scope.members->len; i++) {
        const Prerequisite *one = &g_array_index(follower->scope.members, Prerequisite, i);
        if (!one->counterpart && !one->relation)
            inventory_remark(follower->inventory, "the target still lacks %s", one->identity);
    }
    return !first ||
           REFUSE(error, EINVAL, "the rows are copied, but cannot follow %s: %s", first->key,
                  (const char *)g_hash_table_lookup(follower->refusals, first));
}

static bool follow_after_rows(Inventory *inventory, GError **error)
{
    g_auto(Follower) follower = follower_new(inventory, false);
    g_autoptr(GPtrArray) left = read_scope(&follower, error) ? converge(&follower, error) : NULL;
    if (!left)
        return false;
    // One failure does not keep the other things old.
    const bool is_followed = report_left(&follower, left, error);
    const bool are_advanced =
        advance_sequences(&follower, is_followed ? error : NULL) && is_followed;
    return refresh_views(&follower, are_advanced ? error : NULL) && are_advanced;
}

bool follow_end(const json_t *request, GHashTable *published, SessionPair *kept, GError **error)
{
    g_autoptr(json_t) objects = json_copy(json_object_get(request, "objects"));
    if (!objects || !field_flag(request, "publish") ||
        g_strcmp0(field_text(request, "schema"), "follow") != 0)
        return true;
    const json_t *deferred = json_object_get(request, "deferred");
    for (size_t i = 0; i < json_array_size(deferred); i++) {
        json_t *task = json_object_get(json_array_get(deferred, i), "task");
        if (g_hash_table_contains(published, field_text(task, "object")))
            json_array_append(objects, task);
    }
    if (json_array_size(objects) == 0)
        return true;

    g_auto(SessionPair) sessions = *kept;
    *kept = (SessionPair){0};
    if (!pair_ensure(&sessions, request, error))
        return false;
    const json_t *context = json_object_get(request, "context");
    if (!(json_is_object(context) ? snapshot_join(sessions.source, context, error)
                                  : session_run(sessions.source, error,
                                                "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")))
        return false;
    g_auto(Inventory) inventory = {
        .source = sessions.source, .target = sessions.target, .follows = true};
    const bool is_followed =
        inventory_read(&inventory, objects, error) && follow_after_rows(&inventory, error);
    for (guint i = 0; i < inventory.moves->len; i++) {
        const Move *move = inventory.moves->pdata[i];
        for (guint j = 0; j < move->remarks->len; j++)
            reply_log("%s: %s", move->task.object, (const char *)move->remarks->pdata[j]);
    }
    for (guint i = 0; i < inventory.remarks->len; i++)
        reply_log("%s", (const char *)inventory.remarks->pdata[i]);
    return is_followed;
}

bool follow_rehearse(Inventory *inventory, GError **error)
{
    g_auto(Follower) follower = follower_new(inventory, false);
    g_autoptr(GPtrArray) differences =
        read_scope(&follower, error) ? read_differences(&follower, error) : NULL;
    g_autoptr(GHashTable) keys = g_hash_table_new(NULL, NULL);
    for (guint i = 0; differences && i < differences->len; i++) {
        const Feature *feature = differences->pdata[i];
        Move *move = move_of(&follower, feature);
        if (move && inventory->follows && feature->kind != FEATURE_FIXED)
            move->is_altered = true;
        if (move && feature->kind == FEATURE_PARTITION)
            move->lacks_partitions = true;
        // What stands on its own is named with all else that is not copied.
        if ((!inventory->follows && !feature->whole && feature_is_creation(feature)) ||
            !g_hash_table_add(keys, (void *)feature->key) || remark_if_left(&follower, feature))
            continue;
        if (feature_is_creation(feature))
            remark(&follower, feature,
                   inventory->follows ? "will be added to the target"
                                      : "the target lacks; schema follow would add it");
        else
            remark(&follower, feature,
                   inventory->follows ? "will be updated on the target"
                                      : "differs on the target; schema follow would update it");
    }
    return differences != NULL;
}
