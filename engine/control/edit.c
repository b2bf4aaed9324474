// The one way in which the site changes: checked, stored, applied and announced, whole or not at
// all.
#include "engine/control/edit.h"

#include "engine/run/course.h"
#include "engine/run/deadline.h"
#include "engine/store/measurement_store.h"
#include "engine/store/site_store.h"

enum {
    // Of all the jobs of one edit, objects of about this size go into its own transaction.
    DIRECT_BYTES = 2 << 20,
};

// Whose plans an edit has changed.
typedef struct {
    GHashTable *jobs;
    GHashTable *systems; // the jobs that use these, before or after
    bool all;
} Affected;

typedef struct {
    Engine *engine;
    Edit *edit, *undo;
    guint next;
    size_t direct_bytes;
    Done *done;
    void *data;
} Application;

static void change_free(void *data)
{
    Change *change = data;
    g_free(change->values);
    g_free(change->after.record);
    g_clear_pointer(&change->objects, record_set_unref);
    g_free(change);
}

Edit *edit_new(const void *owner, const Author *author)
{
    Edit *edit = g_new(Edit, 1);
    *edit = (Edit){g_ptr_array_new_with_free_func(change_free), owner, .author = author};
    return edit;
}

void edit_free(Edit *edit)
{
    g_ptr_array_unref(edit->changes);
    g_free(edit->deed);
    g_free(edit);
}

Change *edit_create(Edit *edit, EntityKind kind, const char *name)
{
    Change *change = g_new(Change, 1);
    *change = (Change){kind, .values = record_new_empty(name)};
    g_ptr_array_add(edit->changes, change);
    return change;
}

Change *edit_change(Edit *edit, const Entity *entity)
{
    Change *change = edit_create(edit, entity->kind, "");
    change->id = entity->id;
    return change;
}

static void store_change(Engine *engine, Change *change, EntityId *last_id, int64_t now)
{
    Entity *after = &change->after;
    if (change->removes) {
        store_remove_entity(engine->store, after->id);
        if (entity_kind_has_objects(change->kind)) // a system has a log too
            run_store_forget_job(engine->store, after->id);
        if (change->kind == ENTITY_SYSTEM)
            measurement_store_forget_system(engine->store, after->id);
        return;
    }
    after->changed = now;
    if (!change->before)
        after->id = ++*last_id;
    if (change->filled)
        after->manifest = change->filled;
    else if (!after->manifest && (change->kind == ENTITY_JOB || change->objects))
        after->manifest = manifest_new(engine->store);
    if (change->objects && !change->filled) {
        g_autoptr(ManifestChange) pages =
            manifest_change_new(change->before ? change->before->objects : NULL, change->objects);
        manifest_change_write(engine->store, after->manifest, pages);
    }
    store_put_entity(engine->store, after);
}

static void add_opposite(Edit *undo, const Change *change)
{
    Change *opposite = edit_change(undo, &change->after);
    opposite->removes = !change->before;
    if (!change->before)
        return;
    Settings settings;
    settings_read(&settings, change->before->record);
    g_autoptr(Record) unnamed = opposite->values;
    opposite->values = record_merge(unnamed, &settings, change->covered);
    opposite->covered = change->covered;
    opposite->objects = change->objects ? record_set_ref(change->before->objects) : NULL;
}

static bool changes_plans(const Change *change)
{
    if (change_is_renaming(change) || (change->objects && !change->keeps_plan))
        return true;
    FOR_EACH_SETTING (id, record_difference(change->before->record, change->after.record,
                                            entity_kind_place(change->kind)))
        if (!SETTINGS[id].outside_plans && id != SETTING_ONLINE)
            return true;
    return false;
}

static void note_affected(Affected *affected, const Change *change)
{
    if (change->kind == ENTITY_AGENT || !changes_plans(change))
        return;
    affected->all = affected->all || change->kind == ENTITY_CONFIG;
    g_hash_table_add(change->kind == ENTITY_SYSTEM ? affected->systems : affected->jobs,
                     GUINT_TO_POINTER(change->after.id));
}

static void note_users_of_systems(Affected *affected, const Site *site)
{
    if (g_hash_table_size(affected->systems) == 0 && !affected->all)
        return;
    FOR_EACH_ENTITY (job, site, ENTITY_JOB) {
        FOR_EACH_SIDE (side) {
            const Entity *system = job_system(site, job, side);
            if (affected->all ||
                (system && g_hash_table_contains(affected->systems, GUINT_TO_POINTER(system->id))))
                g_hash_table_add(affected->jobs, GUINT_TO_POINTER(job->id));
        }
    }
}

static void remove_entity(Engine *engine, Entity *entity)
{
    manifest_discard(engine->store, entity->manifest);
    runs_forget(&engine->runs, entity->id);
    slots_forget(engine->slots, entity);
    site_remove(engine->site, entity);
}

static void put_entity(Engine *engine, Change *change)
{
    Entity *entity = site_put(engine->site, change->kind, change->after.id,
                              g_steal_pointer(&change->after.record));
    if (entity->manifest != change->after.manifest)
        manifest_discard(engine->store, entity->manifest);
    change->filled = 0;
    entity->manifest = change->after.manifest;
    entity->changed = change->after.changed;
    if (change->objects) {
        record_set_unref(entity->objects);
        entity->objects = record_set_ref(change->objects);
    }
}

static void follow(Engine *engine, const Edit *edit)
{
    for (guint i = 0; i < edit->changes->len; i++) {
        const Entity *entity =
            site_get(engine->site, ((Change *)edit->changes->pdata[i])->after.id);
        Run *run = entity ? run_find(&engine->runs, entity->id) : NULL;
        if (run && run_is_active(run))
            run_follow_priority(run);
        else if (entity)
            slots_follow(engine->slots, entity);
    }
    strays_follow(&engine->strays);
    slots_dispatch(engine->slots);
    deadlines_reconsider(engine->runs.deadlines);
}

static void announce_plan(void *id, G_GNUC_UNUSED void *value, void *data)
{
    const Engine *engine = data;
    Entity *job = site_get(engine->site, GPOINTER_TO_UINT(id));
    if (!job)
        return;
    job->plan_changed = engine->site->changed;
    event_announce(&engine->events, &(Event){EVENT_PLAN, .entity = job});
}

static void apply(Engine *engine, const Edit *edit)
{
    g_autoptr(GHashTable) jobs = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) systems = g_hash_table_new(NULL, NULL);
    Affected affected = {jobs, systems, false};
    const uint32_t online_agents = engine->site->online_agents;
    for (guint i = 0; i < edit->changes->len; i++)
        note_affected(&affected, edit->changes->pdata[i]);
    note_users_of_systems(&affected, engine->site);

    for (guint i = 0; i < edit->changes->len; i++) {
        Change *change = edit->changes->pdata[i];
        if (change->removes)
            remove_entity(engine, change->before);
        else
            put_entity(engine, change);
    }

    affected.all = affected.all || engine->site->online_agents != online_agents;
    note_users_of_systems(&affected, engine->site);
    g_hash_table_foreach(jobs, announce_plan, engine);
    follow(engine, edit);
}

static char *count_changes(const Edit *edit)
{
    ChangeTally entities[ENTITY_KINDS] = {0};
    ChangeTally objects = {0};
    SettingMask settings = 0;
    for (guint i = 0; i < edit->changes->len; i++) {
        const Change *change = edit->changes->pdata[i];
        ChangeTally *tally = &entities[change->kind];
        ++*(change->removes ? &tally->removed : change->before ? &tally->changed : &tally->added);
        objects = (ChangeTally){objects.added + change->tally.added,
                                objects.removed + change->tally.removed,
                                objects.changed + change->tally.changed};
        if (change->before && !change->removes)
            settings |= record_difference(change->before->record, change->after.record,
                                          entity_kind_place(change->kind));
    }
    GString *deed = g_string_new(NULL);
    static const char *const KINDS[ENTITY_KINDS] = {"config", "systems", "agents", "jobs"};
    for (EntityKind kind = 0; kind < ENTITY_KINDS; kind++)
        tally_append(deed, KINDS[kind], entities[kind]);
    tally_append(deed, "objects", objects);
    FOR_EACH_SETTING (id, settings)
        g_string_append_printf(deed, id == setting_next(settings, 0) ? "; settings: %s" : ", %s",
                               SETTINGS[id].name);
    return g_string_free(deed, false);
}

bool edit_commit(Engine *engine, Edit *edit, Edit *undo, GError **error)
{
    if (!edit_check(engine, edit, error))
        return false;
    if (edit->changes->len == 0)
        return true;

    const int64_t now = site_next_time(engine->site);
    EntityId last_id = engine->site->last_id;
    store_begin(engine->store);
    for (guint i = 0; i < edit->changes->len; i++)
        store_change(engine, edit->changes->pdata[i], &last_id, now);
    edit->deed = edit->deed ? edit->deed : count_changes(edit);
    audit_write(engine, edit->author, edit->deed);
    if (!store_commit(engine->store, error))
        return false;

    engine->site->changed = now;
    for (guint i = 0; undo && i < edit->changes->len; i++)
        add_opposite(undo, edit->changes->pdata[i]);
    apply(engine, edit);
    return true;
}

static bool needs_filling(Application *application, const Change *change)
{
    if (!change->objects)
        return false;
    const Entity *job = site_get(application->engine->site, change->id);
    g_autoptr(ManifestChange) pages =
        manifest_change_new(job ? job->objects : NULL, change->objects);
    if (!manifest_change_is_small(pages) || application->direct_bytes > DIRECT_BYTES)
        return true;
    application->direct_bytes += record_set_bytes(change->objects);
    return false;
}

static void continue_application(void *data, const GError *failure)
{
    Application *application = data;
    Store *store = application->engine->store;
    const GPtrArray *changes = application->edit->changes;
    while (!failure && application->next < changes->len) {
        Change *change = changes->pdata[application->next++];
        if (needs_filling(application, change)) {
            change->filled = manifest_new(store);
            manifest_fill(store, change->filled, change->objects, continue_application,
                          application);
            return;
        }
    }

    g_autoptr(GError) error = failure ? g_error_copy(failure) : NULL;
    if (!error)
        edit_commit(application->engine, application->edit, application->undo, &error);
    for (guint i = 0; i < changes->len; i++)
        manifest_discard(store, ((Change *)changes->pdata[i])->filled);
    application->done(application->data, error);
    g_free(application);
}

void edit_apply(Engine *engine, Edit *edit, Edit *undo, Done *done, void *data)
{
    Application *application = g_new(Application, 1);
    *application = (Application){engine, edit, undo, .done = done, .data = data};
    continue_application(application, NULL);
}
