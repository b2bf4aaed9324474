// What begin and check find out about each object of a run, whatever its two systems are.
#include "engine/movers/odbc/outline.h"

#include "engine/movers/odbc/kinship.h"
#include "engine/movers/odbc/query.h"

static bool check_task(const Assignment *task, GError **error)
{
    if (task->is_sync)
        return REFUSE(error, ENOTSUP, "mode sync works only between PostgreSQL servers");
    return !task->wants_checksum ||
           REFUSE(error, ENOTSUP,
                  "verify checksum works only between PostgreSQL servers; set verify to rows");
}

static bool check_source(const Layout *source, const json_t *object, GError **error)
{
    if (!source->kind)
        return REFUSE(error, ENOENT,
                      "source: %s does not exist, or the user may not see it; a name is "
                      "DATABASE.TABLE, in the letter case of the catalog",
                      source->quoted);
    return !layout_is(source, "view") || g_strcmp0(field_text(object, "type"), "view") == 0 ||
           REFUSE(error, EINVAL,
                  "source: %s is not a table; to copy its rows into one, set its type to view",
                  source->quoted);
}

static void foresee(Prospect *prospect, const json_t *object, size_t place, const Source *source,
                    const Dictionary *dictionary)
{
    GError **error = &prospect->error;
    Assignment task;
    prospect->object = field_text(object, "object");
    if (!assignment_read(object, &task, error) || !check_task(&task, error))
        return;
    g_autoptr(Layout) from = source->describe(place, &task, error);
    if (!from || !check_source(from, object, error))
        return;
    g_autoptr(Layout) to = layout_ask(dictionary, task.target_database, task.target_table, error);
    prospect->passage = to ? passage_new(object, from, to, error) : NULL;
    if (prospect->passage)
        source->prepare(place, prospect->passage, error);
    prospect_judge(prospect);
}

static bool check_usable(const Dictionary *dictionary, Side side, GError **error)
{
    g_autoptr(json_t) reasons =
        dictionary_ask(dictionary, dictionary->dialect->hindrance, "", "", error);
    return reasons && (json_array_size(reasons) == 0 ||
                       REFUSE(error, ERROR_FINAL_FOR_RUN, "%s: this database cannot be used, as %s",
                              side_name(side), rows_text(reasons, 0, 0)));
}

static void refuse_rivals(Prospect *one, Prospect *other)
{
    for (Prospect *each = one; each; each = each == one ? other : NULL) {
        if (!each->error)
            error_set(&each->error, EINVAL,
                      "%s and %s would both go into %s; give one of them another target_name",
                      one->object, other->object, each->passage->target->quoted);
    }
}

static bool shares_target(const Passage *passage)
{
    return assignment_keeps_rows(&passage->task) && !passage->creates_table;
}

// Names that differ for dmfs may be one table for an engine.
static void protect_targets(const Outline *outline)
{
    g_autoptr(GHashTable) targets = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < outline->prospects->len; i++) {
        Prospect *prospect = outline_at(outline, i);
        if (!prospect->passage)
            continue;
        const char *table = prospect->passage->target->quoted;
        Prospect *rival = g_hash_table_lookup(targets, table);
        if (rival && !(shares_target(rival->passage) && shares_target(prospect->passage)))
            refuse_rivals(rival, prospect);
        g_hash_table_insert(targets, (void *)table, prospect);
    }
}

static void protect_sources(const Outline *outline, const Kinship *kinship)
{
    for (guint i = 0; i < outline->prospects->len; i++) {
        const Passage *passage = outline_at(outline, i)->passage;
        if (passage)
            kinship_add_source(kinship, passage->source);
    }
    for (guint i = 0; i < outline->prospects->len; i++) {
        Prospect *prospect = outline_at(outline, i);
        if (prospect->passage && !prospect->error)
            kinship_check_target(kinship, prospect->passage, &prospect->error);
    }
}

static void prospect_clear(void *data)
{
    Prospect *prospect = data;
    g_clear_pointer(&prospect->passage, passage_free);
    g_clear_error(&prospect->error);
}

bool outline_draw(Outline *outline, const json_t *request, const Source *source,
                  const Dictionary *target, GError **error)
{
    if (g_strcmp0(field_text(request, "schema"), "follow") == 0)
        return REFUSE(error, ERROR_FINAL_FOR_RUN,
                      "schema follow works only between PostgreSQL servers; set schema to create");
    const json_t *objects = json_object_get(request, "objects");
    Dictionary dictionary;
    g_auto(Kinship) kinship = {0};
    outline->context = source->open(request, &dictionary, error);
    if (!outline->context || !check_usable(&dictionary, SIDE_SOURCE, error) ||
        !check_usable(target, SIDE_TARGET, error) ||
        !kinship_find(&kinship, &dictionary, target, error))
        return false;
    outline->prospects = g_array_new(false, true, sizeof(Prospect));
    g_array_set_clear_func(outline->prospects, prospect_clear);
    g_array_set_size(outline->prospects, (guint)json_array_size(objects));
    for (guint i = 0; i < outline->prospects->len; i++) {
        Prospect *prospect = outline_at(outline, i);
        foresee(prospect, json_array_get(objects, i), i, source, target);
        if (prospect->passage && g_strcmp0(field_text(request, "step"), "check") == 0 &&
            !source->probe(i, prospect->passage, &prospect->error))
            prospect_judge(prospect);
        // Such a failure is not the object's, and another attempt may not have it.
        if (prospect->error &&
            (prospect->error->code == ECANCELED || prospect->error->code == ENOTCONN)) {
            g_propagate_error(error, g_steal_pointer(&prospect->error));
            return false;
        }
    }
    protect_targets(outline);
    protect_sources(outline, &kinship);
    for (guint i = 0; i < outline->prospects->len; i++)
        prospect_judge(outline_at(outline, i));
    return true;
}

void outline_clear(Outline *outline)
{
    g_clear_pointer(&outline->prospects, g_array_unref);
    json_decref(outline->context);
}

void prospect_judge(Prospect *prospect)
{
    if (prospect->error)
        g_clear_pointer(&prospect->passage, passage_free);
}
