// The whole of dmfs but for its filesystem: the site, its store, and what runs.
#include "engine/control/engine.h"

#include "engine/agent/remains.h"
#include "engine/base/queue.h"
#include "engine/control/edit.h"
#include "engine/run/deadline.h"
#include "engine/run/recovery.h"
#include "engine/slots/lock.h"
#include "engine/store/measurement_store.h"
#include "engine/store/site_store.h"

typedef struct {
    EntityId job;
    char *object; // or NULL
    Done *done;
    void *data;
} Watcher;

// One transaction, so that a state has either both of these or nothing.
static bool furnish(Engine *engine, GError **error)
{
    g_autoptr(Edit) edit = edit_new(NULL, NULL);
    edit_create(edit, ENTITY_CONFIG, CONFIG_NAME);
    edit_create(edit, ENTITY_AGENT, "local");
    return edit_commit(engine, edit, NULL, error);
}

static KeeperTimes choose_keeper_times(void)
{
    int64_t grace = KEEPER_GRACE_MS;
    const char *given = g_getenv("DMFS_GRACE_MS");
    g_ascii_string_to_signed(given ? given : "", 10, 10, INT32_MAX / 8, &grace, NULL);
    return keeper_times(grace);
}

static bool take_up_process(void *data, const ProcessRow *process, GError **error)
{
    Engine *engine = data;
    if (process->role == PROCESS_HOLDER)
        return lock_adopt(engine->slots, &engine->processes, process, error);
    if (process->process.pid && !remains_outwait(process, choose_keeper_times(), error))
        return false;
    strays_adopt(&engine->strays, process);
    return true;
}

static void on_astray(void *data, const ProcessRow *launcher)
{
    strays_adopt(&((Engine *)data)->strays, launcher);
}

static Engine *engine_new(Site *site, Store *store, Programs programs)
{
    // It lasts as long as the daemon, which never takes it apart: any end is handled as a crash.
    static Engine *engine;
    engine = g_new(Engine, 1);
    *engine = (Engine){site,
                       store,
                       journal_new(store, &engine->events),
                       job_log_new(store),
                       .holds = g_hash_table_new(NULL, NULL),
                       .questions = g_hash_table_new(NULL, NULL)};
    engine->processes = (ProcessStore){store, .journal = engine->journal};
    engine->slots = slots_new(site, &engine->events);
    engine->workers = (Workers){
        links_new(&engine->processes, programs.keeper, choose_keeper_times(), on_astray, engine),
        engine->log, engine->slots, .directories = programs.movers};
    engine->strays = (Strays){&engine->workers, .processes = &engine->processes};
    engine->runs = (Runs){site,
                          store,
                          engine->journal,
                          engine->log,
                          engine->slots,
                          &engine->workers,
                          .listener = &engine->events};
    runs_init(&engine->runs);
    return engine;
}

Engine *engine_open(const char *state_directory, Programs programs, GError **error)
{
    g_autoptr(Store) store = store_open(state_directory, error);
    Site *site = store ? store_load_site(store, error) : NULL;
    if (!site || !measurement_store_load(store, site, error))
        return NULL;
    Engine *engine = engine_new(site, store, programs);
    if (!recovery_load(&engine->runs, error) ||
        !process_store_load(&engine->processes, take_up_process, engine, error) ||
        !store_accept(store, error) || (!site_config(site) && !furnish(engine, error)))
        return NULL;
    store = NULL;
    return engine;
}

// With trouble, all of them are told; and without an object, all of the job.
static void tell_watchers(Engine *engine, EntityId job, const char *object, const GError *trouble)
{
    for (GList *link = engine->watchers.head, *next = NULL; link; link = next) {
        next = link->next;
        const Watcher *each = link->data;
        if (!trouble && (each->job != job || (object && g_strcmp0(each->object, object) != 0)))
            continue;
        g_autofree Watcher *watcher = link->data;
        g_free(watcher->object);
        g_queue_delete_link(&engine->watchers, link);
        watcher->done(watcher->data, trouble);
    }
}

void engine_tell_watchers(Engine *engine, EntityId job)
{
    tell_watchers(engine, job, NULL, NULL);
}

static void on_event(void *data, const Event *event)
{
    Engine *engine = data;
    event_announce(&engine->listener, event);
    deadlines_reconsider(engine->runs.deadlines);
    g_autoptr(GError) trouble = NULL;
    if (event->type == EVENT_TROUBLE) {
        error_set(&trouble, EIO, "%s", event->message);
        tell_watchers(engine, 0, NULL, trouble);
    } else if (event->type == EVENT_JOB && !runs_has_active(&engine->runs, event->entity->id)) {
        tell_watchers(engine, event->entity->id, NULL, NULL);
    } else if (event->type == EVENT_TASK && event->has_ended) {
        tell_watchers(engine, event->entity->id, event->object, NULL);
    }
}

void engine_resume(Engine *engine, EventListener listener)
{
    engine->listener = listener;
    engine->events = (EventListener){on_event, engine};
    recovery_resume(&engine->runs);
}

// The next mount sees running tasks as failed.
void engine_close(Engine *engine)
{
    links_abandon(engine->workers.links);
    job_log_flush(engine->log);
    journal_flush(engine->journal);
    store_close(engine->store);
    links_await(engine->workers.links);
}

void engine_await_job(Engine *engine, EntityId job, const char *object, Done *done, void *data)
{
    Watcher *watcher = g_new(Watcher, 1);
    *watcher = (Watcher){job, g_strdup(object), done, data};
    g_queue_push_tail(&engine->watchers, watcher);
}

bool engine_stop_awaiting(Engine *engine, const void *data)
{
    FOR_EACH_LINK (link, &engine->watchers) {
        if (((Watcher *)link->data)->data == data) {
            g_free(((Watcher *)link->data)->object);
            g_free(link->data);
            g_queue_delete_link(&engine->watchers, link);
            return true;
        }
    }
    return false;
}

bool engine_check_unheld(const Engine *engine, const Entity *job, const void *owner, GError **error)
{
    const void *holder = g_hash_table_lookup(engine->holds, GUINT_TO_POINTER(job->id));
    return !holder || holder == owner ||
           REFUSE(error, EBUSY,
                  "another program is changing the %s %s; try again when it has closed its file",
                  job->kind == ENTITY_JOB ? "objects of the job" : "tables of the system",
                  entity_name(job));
}

bool engine_hold(Engine *engine, const Entity *job, const void *owner, GError **error)
{
    if (!engine_check_unheld(engine, job, owner, error))
        return false;
    g_hash_table_insert(engine->holds, GUINT_TO_POINTER(job->id), (void *)owner);
    return true;
}

static gboolean is_owner(G_GNUC_UNUSED void *job, void *holder, void *owner)
{
    return holder == owner;
}

void engine_let_go(Engine *engine, const void *owner)
{
    g_hash_table_foreach_remove(engine->holds, is_owner, (void *)owner);
}

bool engine_check_idle(const Engine *engine, const Entity *job, GError **error)
{
    return !runs_has_active(&engine->runs, job->id) ||
           REFUSE(error, EBUSY,
                  "the job %s is queued or running, so only its priority can change; wait for it, "
                  "or write stop to its ctl",
                  entity_name(job));
}
