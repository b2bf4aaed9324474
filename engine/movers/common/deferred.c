// The end step: settles the deferred tasks, each group of tied ones whole or not at all.
#include "engine/movers/common/deferred.h"

#include "engine/movers/common/reply.h"

const char *deferred_object(const json_t *entry)
{
    return field_text(json_object_get(entry, "task"), "object") ?: "";
}

const json_t *deferred_note(const json_t *entry)
{
    return json_object_get(entry, "note");
}

// Adds all that is tied to the group's first task. Returns one of them that is absent, if any.
static const char *gather(GHashTable *entries, GHashTable *taken, GPtrArray *group)
{
    const char *absent = NULL;
    for (guint i = 0; i < group->len; i++) {
        const json_t *ties = json_object_get(deferred_note(group->pdata[i]), "ties");
        for (size_t j = 0; j < json_array_size(ties); j++) {
            const char *name = json_string_value(json_array_get(ties, j));
            json_t *tied = g_hash_table_lookup(entries, name);
            if (!tied)
                absent = name;
            else if (g_hash_table_add(taken, tied))
                g_ptr_array_add(group, tied);
        }
    }
    return absent;
}

// `culprit` is the object that has caused the failure, or NULL.
static void report_failure(const GPtrArray *group, const char *culprit, const GError *error)
{
    // Only dmfs knows whether it stopped the step or timed it out.
    if (error->code == ECANCELED)
        return;
    const bool is_in_doubt = error->code == ERROR_IN_DOUBT;
    for (guint i = 0; i < group->len; i++) {
        const char *object = deferred_object(group->pdata[i]);
        const char *mode = field_text(json_object_get(group->pdata[i], "task"), "mode");
        // Without a line, dmfs asks about its receipt.
        if (is_in_doubt && g_strcmp0(mode, "append") == 0)
            continue;
        const bool is_victim = culprit && !g_str_equal(culprit, object);
        g_autoptr(GString) text = g_string_new(NULL);
        if (is_victim)
            g_string_append_printf(text, "not published, as it is tied to %s: ", culprit);
        else if (!culprit && !is_in_doubt && group->len > 1)
            g_string_append(text, "neither this table nor those tied to it were published: ");
        g_autofree char *message = reply_flatten(g_string_append(text, error->message)->str);
        reply("settled", json_pack("{ss ss ss*}", "object", object, "error", message, "because",
                                   is_victim ? culprit : NULL));
    }
}

// False if its fate is in doubt.
static bool settle(const json_t *request, const Publisher *publisher, const GPtrArray *group,
                   const char *absent)
{
    g_autoptr(GError) error = NULL;
    const char *culprit = absent;
    if (!field_flag(request, "publish"))
        error_set(&error, ECANCELED, "stopped");
    else if (absent)
        error_set(&error, ENOENT, "%s was not copied", absent);
    else if (publisher->publish(publisher->data, group, &culprit, &error))
        return true;
    report_failure(group, culprit, error);
    if (publisher->abandon)
        publisher->abandon(publisher->data, group);
    return error->code != ERROR_IN_DOUBT;
}

bool deferred_settle(const json_t *request, const Publisher *publisher, GError **error)
{
    const json_t *deferred = json_object_get(request, "deferred");
    g_autoptr(GHashTable) entries = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < json_array_size(deferred); i++) {
        json_t *entry = json_array_get(deferred, i);
        g_hash_table_insert(entries, (void *)deferred_object(entry), entry);
    }
    bool is_certain = true;
    for (size_t i = 0; i < json_array_size(deferred); i++) {
        if (!g_hash_table_add(taken, json_array_get(deferred, i)))
            continue;
        g_autoptr(GPtrArray) group = g_ptr_array_new();
        g_ptr_array_add(group, json_array_get(deferred, i));
        is_certain &= settle(request, publisher, group, gather(entries, taken, group));
    }
    return is_certain ||
           REFUSE(error, ERROR_IN_DOUBT, "the connection to the target broke during COMMIT");
}
