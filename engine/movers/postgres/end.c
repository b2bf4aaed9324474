// The end step: publishes the deferred tables, each group of tied ones whole or not at all.
#include "engine/movers/common/deferred.h"
#include "engine/movers/common/progress.h"
#include "engine/movers/common/reply.h"
#include "engine/movers/postgres/fetch.h"
#include "engine/movers/postgres/follow.h"
#include "engine/movers/postgres/relay.h"
#include "engine/movers/postgres/stage.h"
#include "engine/movers/postgres/steps.h"
#include "engine/movers/postgres/sync.h"

typedef struct {
    const json_t *request;
    GHashTable *arrivals;  // by their objects' names
    GHashTable *published; // the names of objects
} EndStep;

static void arrival_free(void *data)
{
    Arrival *arrival = data;
    g_clear_pointer(&arrival->recipe, recipe_free);
    g_free(arrival);
}

static bool read_deferred(const json_t *deferred, GHashTable *arrivals, GError **error)
{
    const json_t *result = json_object_get(deferred, "result");
    Arrival arrival = {.sent = {field_number(result, "rows"),
                                checksum_from_json(json_object_get(result, "checksum"))}};
    if (!assignment_read(json_object_get(deferred, "task"), &arrival.task, error))
        return false;
    arrival.recipe = recipe_from_note(deferred_note(deferred), error);
    if (!arrival.recipe)
        return false;
    sync_adopt(&arrival, json_object_get(result, "plan"));
    g_hash_table_insert(arrivals, (void *)arrival.task.object, g_memdup2(&arrival, sizeof arrival));
    return true;
}

static GPtrArray *arrivals_of(const EndStep *ending, const GPtrArray *deferred)
{
    GPtrArray *group = g_ptr_array_new();
    for (guint i = 0; i < deferred->len; i++)
        g_ptr_array_add(group,
                        g_hash_table_lookup(ending->arrivals, deferred_object(deferred->pdata[i])));
    return group;
}

static void drop_stages(void *data, const GPtrArray *deferred)
{
    EndStep *ending = data;
    g_autoptr(GPtrArray) group = arrivals_of(ending, deferred);
    g_autoptr(GPtrArray) stages = g_ptr_array_new();
    for (guint i = 0; i < group->len; i++) {
        const Recipe *recipe = ((const Arrival *)group->pdata[i])->recipe;
        if (recipe_has(recipe, PART_STAGE))
            g_ptr_array_add(stages, (void *)recipe_sql(recipe, PART_STAGE));
    }
    copy_release();
    stages_abandon(ending->request, stages);
}

static void report_published(const Arrival *arrival)
{
    json_t *line = json_pack("{ss sn sI}", "object", arrival->task.object, "error", "rows",
                             (json_int_t)arrival_written(arrival));
    json_t *memory = json_object_get(arrival->plan, "memory");
    if (memory)
        json_object_set(line, "memory", memory);
    if (arrival->task.wants_checksum)
        json_object_set_new(line, "checksum", checksum_to_json(arrival->sent.checksum));
    if (arrival->recipe->is_fetched || arrival_is_gathered(arrival))
        json_object_set_new(line, "bytes", json_integer(arrival->bytes));
    reply("settled", line);
}

static bool publish_group(void *data, const GPtrArray *deferred, const char **culprit,
                          GError **error)
{
    EndStep *ending = data;
    g_autoptr(GPtrArray) group = arrivals_of(ending, deferred);
    const Arrival *failed = NULL;
    syncs_reconsider(group);
    if (!fetch_and_publish(copy_sessions(), ending->request, group, &failed, error)) {
        *culprit = failed ? failed->task.object : NULL;
        return false;
    }
    for (guint i = 0; i < group->len; i++) {
        const Arrival *arrival = group->pdata[i];
        report_published(arrival);
        g_hash_table_add(ending->published, (void *)arrival->task.object);
    }
    publish_tidy(copy_sessions()->target, group);
    return true;
}

bool step_end(const json_t *request, Response *response G_GNUC_UNUSED, GError **error)
{
    g_autoptr(GHashTable) arrivals =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, arrival_free);
    const json_t *deferred = json_object_get(request, "deferred");
    for (size_t i = 0; i < json_array_size(deferred); i++) {
        if (!read_deferred(json_array_get(deferred, i), arrivals, error))
            return false;
    }
    progress_reset();
    g_autoptr(GHashTable) published = g_hash_table_new(g_str_hash, g_str_equal);
    EndStep ending = {.request = request, .arrivals = arrivals, .published = published};
    const bool is_certain =
        deferred_settle(request, &(Publisher){publish_group, drop_stages, &ending}, error);
    return is_certain && follow_end(request, published, copy_sessions(), error);
}
