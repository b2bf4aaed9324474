// A clock and movers that a test moves by hand.
#include "tests/unit/fake_world.h"

#include "engine/base/queue.h"
#include "engine/control/operation.h"
#include "tests/unit/unit.h"

#include <ftw.h>
#include <glib/gstdio.h>

struct Link {
    const LinkListener *listener;
    Callback *gone;
    void *data;
    char *request; // its name, until it is answered
    int64_t asked;
    bool is_killed, is_unreached;
};

typedef struct {
    Timer *timer;
    int64_t due;
} Due;

static struct {
    char *directory;
    Engine *engine;
    int64_t now;
    GQueue alarms; // the next first
    GQueue links;
    GPtrArray *engines; // no engine is ever taken apart
    char requests[1024];
} world;

int64_t clock_now(void)
{
    return world.now;
}

static int compare_alarms(const void *known, const void *fresh, G_GNUC_UNUSED void *data)
{
    return ((const Due *)known)->due <= ((const Due *)fresh)->due ? -1 : 1;
}

void timer_set(Timer *timer, int64_t milliseconds, Callback *ring, void *data)
{
    timer_clear(timer);
    *timer = (Timer){1, ring, data};
    Due *alarm = g_new(Due, 1);
    *alarm = (Due){timer, world.now + milliseconds * 1000};
    g_queue_insert_sorted(&world.alarms, alarm, compare_alarms, NULL);
}

void timer_clear(Timer *timer)
{
    timer->source = 0;
    FOR_EACH_LINK (link, &world.alarms) {
        if (((Due *)link->data)->timer == timer) {
            g_free(link->data);
            g_queue_delete_link(&world.alarms, link);
            return;
        }
    }
}

void alarm_set(Alarm *alarm, int64_t time, Callback *ring, void *data)
{
    timer_clear(&alarm->timer);
    if (time != INT64_MAX)
        timer_set(&alarm->timer, MAX(time - world.now + 999, 0) / 1000, ring, data);
}

Links *links_new(G_GNUC_UNUSED ProcessStore *processes, G_GNUC_UNUSED const char *keeper,
                 G_GNUC_UNUSED KeeperTimes times, G_GNUC_UNUSED Astray *astray,
                 G_GNUC_UNUSED void *data)
{
    return NULL;
}

KeeperTimes links_times(G_GNUC_UNUSED const Links *links)
{
    return keeper_times(KEEPER_GRACE_MS);
}

// No mover goes astray here, so nothing is swept.
Link *link_sweep(G_GNUC_UNUSED Links *links, G_GNUC_UNUSED const json_t *whereabouts,
                 G_GNUC_UNUSED Swept *swept, G_GNUC_UNUSED void *data)
{
    g_assert_not_reached();
}

void link_stop_sweep(G_GNUC_UNUSED Link *link)
{
    g_assert_not_reached();
}

void link_set_claim(G_GNUC_UNUSED Link *link, json_t *claim)
{
    json_decref(claim);
}

void links_abandon(G_GNUC_UNUSED Links *links)
{
}

void links_await(G_GNUC_UNUSED Links *links)
{
}

Link *link_open(G_GNUC_UNUSED Links *links, G_GNUC_UNUSED const Record *agent,
                const LinkListener *listener, void *data, G_GNUC_UNUSED GError **error)
{
    Link *link = g_new(Link, 1);
    *link = (Link){listener, .data = data};
    g_queue_push_tail(&world.links, link);
    return link;
}

void link_close(Link *link, Callback *gone)
{
    link->gone = gone;
}

bool link_is_usable(const Link *link)
{
    return !link->is_unreached;
}

int64_t link_greeted_at(const Link *link)
{
    return !link->is_unreached;
}

bool link_is_unreached(const Link *link)
{
    return link->is_unreached;
}

bool link_is_astray(G_GNUC_UNUSED const Link *link)
{
    return false;
}

void link_run(G_GNUC_UNUSED Link *link, G_GNUC_UNUSED const char *mover,
              G_GNUC_UNUSED const char *const *environment, bool serves)
{
    assert_true(serves);
}

void link_input(Link *link, const char *line)
{
    json_auto_t *request = json_loads(line, 0, NULL);
    const char *step = json_string_value(json_object_get(request, "step"));
    const json_t *task = json_object_get(request, "task");
    const bool cleans_up = json_is_false(json_object_get(request, "publish"));
    link->request = g_strjoin(
        ":", step, cleans_up ? "clean-up" : json_string_value(json_object_get(task, "object")),
        NULL);
    link->asked = world.now;
    g_queue_remove(&world.links, link);
    g_queue_push_tail(&world.links, link);
}

void link_kill(Link *link)
{
    link->is_killed = true;
}

static void exit_mover(Link *link, const char *failure)
{
    link->is_killed = false;
    g_clear_pointer(&link->request, g_free);
    link->listener->exited(link->data, failure);
}

static bool move_a_link(void)
{
    FOR_EACH_LINK (place, &world.links) {
        Link *link = place->data;
        if (link->gone) {
            g_queue_delete_link(&world.links, place);
            link->gone(link->data);
            g_free(link->request);
            g_free(link);
            return true;
        }
        if (link->is_killed) {
            exit_mover(link, "the mover was told to stop");
            return true;
        }
    }
    return false;
}

static bool ring_by(int64_t time)
{
    const Due *next = g_queue_peek_head(&world.alarms);
    if (!next || next->due > time)
        return false;
    Timer *timer = next->timer;
    world.now = next->due;
    timer_clear(timer);
    timer->ring(timer->data);
    return true;
}

static bool wait_for_disk(void)
{
    const Run *run = run_find(&world.engine->runs, world_job());
    if (!run || run->unrecorded == 0)
        return false;
    g_main_context_iteration(NULL, true);
    return true;
}

void world_settle(void)
{
    while (ring_by(world.now) || move_a_link() || wait_for_disk())
        continue;
}

void world_pass_seconds(int64_t seconds)
{
    const int64_t end = world.now + seconds * G_USEC_PER_SEC;
    while (ring_by(end))
        world_settle();
    world.now = end;
}

const char *world_requests(void)
{
    *world.requests = '\0';
    FOR_EACH_LINK (place, &world.links) {
        const char *request = ((Link *)place->data)->request;
        g_strlcat(world.requests, request && *world.requests ? " " : "", sizeof world.requests);
        g_strlcat(world.requests, request ? request : "", sizeof world.requests);
    }
    return world.requests;
}

static Link *find_asked(const char *request)
{
    FOR_EACH_LINK (place, &world.links)
        if (g_strcmp0(((Link *)place->data)->request, request) == 0)
            return place->data;
    g_error("%s is not among the requests: %s", request, world_requests());
}

int64_t world_request_age(const char *request)
{
    return (world.now - find_asked(request)->asked) / G_USEC_PER_SEC;
}

void mover_says(const char *request, const char *lines)
{
    Link *link = find_asked(request);
    g_auto(GStrv) each = g_strsplit(lines, "\n", -1);
    for (char **line = each; *line; line++) {
        if (g_str_has_prefix(*line, "done") || g_str_has_prefix(*line, "deferred"))
            g_clear_pointer(&link->request, g_free);
        link->listener->output(link->data, false, *line, strlen(*line));
    }
    world_settle();
}

void mover_dies(const char *request)
{
    exit_mover(find_asked(request), "the mover ended with signal 9");
    world_settle();
}

void mover_is_unreached(const char *request)
{
    find_asked(request)->is_unreached = true;
    mover_dies(request);
}

static const Entity *find(EntityKind kind, const char *name)
{
    return site_find(world.engine->site, kind, name);
}

EntityId world_job(void)
{
    return find(ENTITY_JOB, "j")->id;
}

static void set(Address address, SettingId id, const char *value)
{
    assert_true(operation_set(world.engine, NULL, address, id, value, NULL));
}

void world_set(SettingId id, const char *value)
{
    const Entity *owner = SETTINGS[id].places & PLACE_JOB     ? find(ENTITY_JOB, "j")
                          : SETTINGS[id].places & PLACE_AGENT ? find(ENTITY_AGENT, "local")
                                                              : find(ENTITY_SYSTEM, "dr");
    set((Address){owner->id, NULL}, id, value);
    world_settle();
}

void world_set_object(unsigned number, SettingId id, const char *value)
{
    g_autofree char *name = g_strdup_printf("d.t%u", number);
    set((Address){world_job(), name}, id, value);
}

void world_add_agent(const char *name)
{
    assert_true(operation_create(world.engine, NULL, ENTITY_AGENT, name, NULL));
}

static void write_file(const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(world.directory, name, NULL);
    assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0700, NULL));
}

Engine *world_open(const char *declaration, unsigned count)
{
    world.directory = g_dir_make_tmp(NULL, NULL);
    world.now = G_USEC_PER_SEC;
    write_file("fake", "");
    write_file("fake.json", declaration);
    Engine *engine = world.engine =
        engine_open(world.directory, (Programs){"", {world.directory, world.directory}}, NULL);
    assert_non_null(engine);
    world.engines = world.engines ? world.engines : g_ptr_array_new();
    g_ptr_array_add(world.engines, engine);
    engine_resume(engine, (EventListener){NULL, NULL});

    assert_true(operation_create(engine, NULL, ENTITY_JOB, "j", NULL));
    FOR_EACH_SIDE (side) {
        const char *name = side == SIDE_SOURCE ? "prod" : "dr";
        assert_true(operation_create(engine, NULL, ENTITY_SYSTEM, name, NULL));
        set((Address){find(ENTITY_SYSTEM, name)->id, NULL}, SETTING_KIND, "postgres");
        world_set(side_setting(side), name);
    }
    world_set(SETTING_MOVER, "fake");
    for (unsigned i = 1; i <= count; i++) {
        g_autofree char *name = g_strdup_printf("d.t%u", i);
        assert_true(operation_create_object(engine, NULL, find(ENTITY_JOB, "j"), name, NULL));
    }
    return engine;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *walk)
{
    return g_remove(path);
}

void world_close(void)
{
    world_pass_seconds(G_TIME_SPAN_HOUR / G_USEC_PER_SEC);
    assert_int_equal(world.links.length, 0);
    engine_close(world.engine);
    while (g_main_context_iteration(NULL, false))
        continue;
    assert_int_equal(nftw(world.directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    g_clear_pointer(&world.directory, g_free);
}
