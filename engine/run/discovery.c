// Asking a job's source, through its mover, for its objects.
#include "engine/run/discovery.h"

#include "engine/base/text.h"
#include "engine/format/draft.h"
#include "engine/model/name.h"
#include "engine/run/admission.h"
#include "engine/run/launcher.h"
#include "engine/run/request.h"
#include "engine/run/worker.h"

struct Discovery {
    Mover *mover;
    Worker *worker;
    ObjectBatch *objects;
    Draft object;       // the one that is being read
    SystemPool *source; // held
    GError *error;      // the first
    guint timer;
    Done *done;
    void *data;
};

static bool read_setting(const char *key, const json_t *value, Draft *object, GError **error)
{
    const SettingId id = setting_find(PLACE_OBJECT, key);
    if (id == SETTING_COUNT)
        return REFUSE(error, EINVAL, "%s is no setting of an object", text_quote(key).text);
    g_autofree char *text = json_is_string(value) ? g_strdup(json_string_value(value))
                            : json_is_null(value) ? g_strdup("")
                                                  : json_dumps(value, JSON_ENCODE_ANY);
    return draft_parse(object, id, text, error);
}

static bool read_object(Discovery *discovery, json_t *message, GError **error)
{
    const char *database = json_string_value(json_object_get(message, "database"));
    Draft *object = &discovery->object;
    draft_reset(object);
    if (!object_name_join(database ? database : "",
                          json_string_value(json_object_get(message, "table")), object->name,
                          error))
        return false;

    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (message, key, value)
        if (!g_str_equal(key, "database") && !g_str_equal(key, "table") &&
            !read_setting(key, value, object, error))
            return false;
    return object_batch_add(discovery->objects, draft_settings(object), object->covered, error);
}

static void on_object(void *data, json_t *message)
{
    Discovery *discovery = data;
    if (!discovery->error && !read_object(discovery, message, &discovery->error)) {
        g_prefix_error(&discovery->error, "the mover named an object that dmfs cannot take: ");
        worker_kill(discovery->worker);
    }
}

static void on_answer(void *data, Worker *worker, Answer answer, const char *text)
{
    g_autofree Discovery *discovery = data;
    g_autoptr(GError) error = discovery->error;
    if (!error && answer != ANSWER_DONE)
        error_set(&error, EIO, "discover failed: %s", text);
    // That is more likely the wrong database than a wish to lose every object's settings.
    if (!error && object_batch_count(discovery->objects) == 0)
        error_set(&error, ENOENT, "discover found no table on the source, so nothing was changed");
    discovery->source->users--;
    g_clear_handle_id(&discovery->timer, g_source_remove);
    worker_free(worker);
    mover_free(discovery->mover);
    draft_clear(&discovery->object);
    discovery->done(discovery->data, error);
}

void discovery_cancel(Discovery *discovery, int code, const char *why)
{
    if (!discovery->error)
        error_set(&discovery->error, code, "discover %s", why);
    worker_kill(discovery->worker);
}

static gboolean on_overdue(void *data)
{
    Discovery *discovery = data;
    discovery->timer = 0;
    discovery_cancel(discovery, ETIMEDOUT, "took longer than the job's timeout");
    return G_SOURCE_REMOVE;
}

static Mover *find_mover(const Runner *runner, const Entity *job, GError **error)
{
    const Entity *source = job_system(runner->site, job, SIDE_SOURCE);
    if (!source || !entity_number(source, SETTING_ONLINE)) {
        error_set(error, EINVAL, "discover needs a source that names a system that is online");
        return NULL;
    }
    const bool is_postgres = entity_number(source, SETTING_KIND) == KIND_POSTGRES;
    g_autoptr(Mover) mover = mover_find(&runner->programs, record_get(job->record, SETTING_MOVER),
                                        is_postgres ? UTILITY_COPY : UTILITY_TPTAPI_UPDATE, error);
    if (!mover || mover->steps & STEP_DISCOVER)
        return g_steal_pointer(&mover);
    error_set(error, EINVAL,
              "the mover %s cannot discover; write an export of the sizes to objects.csv",
              mover->path);
    return NULL;
}

static const Entity *find_agent(const Site *site, GError **error)
{
    const Entity *found = launcher_nearest_agent(site);
    if (!found)
        error_set(error, EINVAL, "discover needs an agent that is online");
    return found;
}

Discovery *discovery_start(Runner *runner, const Entity *job, Patch *patch, Done *done, void *data,
                           GError **error)
{
    g_autoptr(Mover) mover = find_mover(runner, job, error);
    const Entity *agent = mover ? find_agent(runner->site, error) : NULL;
    Worker *worker = agent ? worker_new(runner, job->id, mover, agent->record, error) : NULL;
    if (!worker)
        return NULL;

    Discovery *discovery = g_new(Discovery, 1);
    *discovery =
        (Discovery){g_steal_pointer(&mover), worker, patch->objects, .done = done, .data = data};
    discovery->source = admission_pool(runner, job_system(runner->site, job, SIDE_SOURCE)->id);
    discovery->source->users++;
    const int64_t timeout = entity_number(job, SETTING_TIMEOUT);
    if (timeout > 0)
        discovery->timer = g_timeout_add((guint)timeout * 1000, on_overdue, discovery);

    g_autoptr(JobView) view = job_view_new(runner->site, job);
    g_autoptr(GString) request = request_new("discover");
    request_add_job(request, view, 0);
    worker_ask(worker, g_string_append_c(request, '}')->str,
               (Call){"discover", "object", on_object, on_answer, discovery});
    return discovery;
}
