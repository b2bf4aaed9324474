// The begin step: takes the run's snapshot, and leaves each task its recipe.
#include "engine/movers/postgres/begin.h"

#include "engine/base/text.h"
#include "engine/movers/common/reply.h"
#include "engine/movers/postgres/columns.h"
#include "engine/movers/postgres/compose.h"
#include "engine/movers/postgres/counter.h"
#include "engine/movers/postgres/definition.h"
#include "engine/movers/postgres/follow.h"
#include "engine/movers/postgres/glance.h"
#include "engine/movers/postgres/key.h"
#include "engine/movers/postgres/leaves.h"
#include "engine/movers/postgres/moment.h"
#include "engine/movers/postgres/pair.h"
#include "engine/movers/postgres/snapshot.h"
#include "engine/movers/postgres/stage.h"
#include "engine/movers/postgres/steps.h"
#include "engine/movers/postgres/ties.h"

// What this process holds until the run ends.
static struct {
    Session *snapshot;
    Session *claim; // on the run's staging tables, if it has any
    int64_t key;
    json_t *systems;
} held;

static bool is_raw(const char *charset)
{
    return pg_char_to_encoding(charset) == pg_char_to_encoding("SQL_ASCII");
}

// Each server converts between its own character set and this one. Only SQL_ASCII cannot.
static const char *choose_charset(const Inventory *inventory, const json_t *request, GError **error)
{
    const char *source = field_text(json_object_get(request, "source"), "charset");
    const char *target = field_text(json_object_get(request, "target"), "charset");
    const char *stored = session_server_encoding(inventory->target);
    const char *chosen = source ?: target ?: session_server_encoding(inventory->source);
    if (pg_char_to_encoding(chosen) < 0) {
        error_set(error, EINVAL, "%s is no character set of PostgreSQL, such as UTF8 or LATIN1",
                  text_quote(chosen).text);
        return NULL;
    }
    if (target && is_raw(stored) && pg_char_to_encoding(chosen) != pg_char_to_encoding(target)) {
        error_set(error, EINVAL,
                  "a SQL_ASCII target cannot convert %s to %s; set only one of source_charset and "
                  "target_charset",
                  source, target);
        return NULL;
    }
    // Rows that are said to be SQL_ASCII would be stored unchecked, even where they are invalid.
    return intern(is_raw(chosen) ? stored : chosen);
}

static void leave_note(const Inventory *inventory, Move *move)
{
    g_autoptr(Recipe) recipe = move->error ? NULL : compose_recipe(inventory, move, &move->error);
    if (recipe && move->is_untouched)
        recipe_leave_untouched(recipe);
    json_t *note = recipe ? recipe_to_note(recipe, &move->error) : NULL;
    if (note && move->feeding)
        json_object_set(note, "feeding", move->feeding);
    reply_note(move->task.object, note, move->error);
}

// Returns whether any table is staged.
static bool leave_notes(const Inventory *inventory, int64_t key)
{
    bool has_stages = false;
    for (guint i = 0; i < inventory->moves->len; i++) {
        Move *move = inventory->moves->pdata[i];
        const bool is_merged = move->task.mode == TASK_MERGE && !move_creates_table(move);
        const bool is_divided = move->streams > 1 && !move_must_freeze(inventory, move);
        // A second session could not see a table that the first has created or emptied.
        if (!move->is_fetched && !move->is_untouched &&
            (is_divided || move->is_deferred || is_merged)) {
            move->stage = (Name){move->target.schema, stage_name(key, i)};
            has_stages = true;
        }
        leave_note(inventory, move);
    }
    return has_stages;
}

// Follows the schema if it should, and then sees whether the rows would fit.
static bool fit_tables(Inventory *inventory, GError **error)
{
    if (inventory->is_trial && !follow_rehearse(inventory, error))
        return false;
    if (inventory->follows && !inventory->is_trial) {
        if (!follow_before_rows(inventory, error))
            return false;
        inventory_refuse_covered_partitions(inventory);
    }
    return columns_check(inventory, error) && counters_check(inventory, error) &&
           inventory_tie_by_target_keys(inventory, error);
}

json_t *begin_take_inventory(Inventory *inventory, const json_t *request, GError **error)
{
    inventory->follows = g_strcmp0(field_text(request, "schema"), "follow") == 0;
    inventory->charset = choose_charset(inventory, request, error);
    g_autoptr(json_t) context =
        inventory->charset ? snapshot_export(inventory->source, request, error) : NULL;
    inventory->snapshot = field_text(context, "snapshot");
    if (!context || !inventory_read(inventory, json_object_get(request, "objects"), error) ||
        !fit_tables(inventory, error) || !keys_choose(inventory, error) ||
        !moment_pin(inventory, error))
        return NULL;
    definitions_read(inventory);
    return ties_check_locks(inventory, error) ? g_steal_pointer(&context) : NULL;
}

bool begin_leave_notes(Inventory *inventory, SessionPair *sessions, const json_t *request,
                       GError **error)
{
    const int64_t key = stage_new_key();
    stages_sweep(sessions->target);
    if (!stages_have_followers(sessions->target, &inventory->target_has_followers, error) ||
        !ties_choose_fetched(inventory, error) || !stages_claim(sessions->target, key, error))
        return false;
    leaves_describe(inventory);
    if (leave_notes(inventory, key)) {
        held.claim = g_steal_pointer(&sessions->target);
        held.key = key;
        held.systems = json_pack("{sO}", "target", json_object_get(request, "target"));
    }
    return true;
}

bool step_begin(const json_t *request, Response *response, GError **error)
{
    begin_release();
    g_auto(SessionPair) sessions = {0};
    if (!pair_ensure(&sessions, request, error))
        return false;
    g_auto(Inventory) inventory = {.source = sessions.source, .target = sessions.target};
    g_autoptr(json_t) context = begin_take_inventory(&inventory, request, error);
    if (!context)
        return false;
    snapshot_log(context);
    if (inventory.follows)
        reply("need-end", NULL);
    glances_take(&inventory);
    if (!begin_leave_notes(&inventory, &sessions, request, error))
        return false;
    held.snapshot = g_steal_pointer(&sessions.source);
    response->result = g_steal_pointer(&context);
    return true;
}

void begin_release(void)
{
    g_clear_pointer(&held.snapshot, session_close);
    if (!held.claim)
        return;
    // A mover that was killed has left its staging table.
    g_clear_pointer(&held.claim, session_close);
    g_autoptr(json_t) systems = g_steal_pointer(&held.systems);
    stages_clear(systems, held.key);
}
