// What a mover is told: the JSON of requests, and a plain mover's variables. See dmfs-mover(7).
#include "engine/run/request.h"

#include "engine/base/text_json.h"
#include "engine/format/plan_report.h"
#include "engine/model/name.h"
#include "engine/model/object.h"

GString *request_new(const char *step)
{
    GString *request = g_string_new("{");
    text_json_text(request, "step", step);
    return request;
}

void request_add_json(GString *request, const char *key, const char *json)
{
    if (json)
        text_append(text_json_key(request, key), json);
}

static const char *address_of(const Record *system)
{
    const char *address = record_get(system, SETTING_ADDRESS);
    return address ? address : record_name(system);
}

static void add_system(GString *out, const char *key, const Record *system, const char *charset)
{
    text_append(text_json_key(out, key), system ? "{" : "null");
    if (!system)
        return;
    Settings settings;
    settings_read(&settings, system);
    text_json_text(out, "name", settings.name);
    text_json_text(out, "kind", settings_text(&settings, SETTING_KIND));
    text_json_text(out, "address", address_of(system));
    text_json_text(out, "user", settings_text(&settings, SETTING_USER));
    text_json_text(out, "charset", charset);
    text_append(out, "}");
}

void request_add_job(GString *request, const JobView *view, uint32_t run)
{
    text_json_text(request, "job", record_name(view->job));
    if (run > 0)
        text_json_number(request, "run", run, 1);
    add_system(request, "source", view->source, record_get(view->job, SETTING_SOURCE_CHARSET));
    add_system(request, "target", view->target, record_get(view->job, SETTING_TARGET_CHARSET));
}

static void add_numbers(GString *out, uint32_t streams, const uint32_t *sessions)
{
    text_json_number(out, "data_streams", streams, 1);
    text_json_number(out, "source_sessions", sessions[SIDE_SOURCE], 1);
    text_json_number(out, "target_sessions", sessions[SIDE_TARGET], 1);
}

void request_add_share(GString *request, const Plan *plan, uint32_t index)
{
    uint32_t first_stream = 0;
    for (uint32_t earlier = 0; earlier < index; earlier++)
        first_stream += plan_share(plan, earlier).streams;
    const Share share = plan_share(plan, index);
    text_append(text_json_key(request, "share"), "{");
    text_json_number(request, "index", index, 0);
    text_json_number(request, "count", plan->agents, 1);
    text_json_number(request, "first_stream", first_stream, 0);
    add_numbers(request, share.streams, share.sessions);
    text_append(request, "}");
}

// The object's settings, with its job's mode where it has none of its own.
static void read_object(const Order *order, Settings *object)
{
    settings_read(object, order->object);
    if (!settings_given(object, SETTING_MODE))
        settings_put(object, SETTING_MODE, record_get(order->view->job, SETTING_MODE));
}

char *order_warning(const Order *order, const char *failure)
{
    Settings object;
    read_object(order, &object);
    if (settings_number(&object, SETTING_MODE) != MODE_APPEND)
        return NULL;
    return g_strconcat(failure ? failure : "it was stopped",
                       "; it may have appended rows, so look at the target before a restart", NULL);
}

static void add_name(GString *out, const char *name, const char *key, const char *database_key,
                     const char *table_key)
{
    g_autofree char *database = NULL;
    g_autofree char *table = NULL;
    object_name_split(name, &database, &table, NULL);
    text_json_text(out, key, name);
    text_json_text(out, database_key, database);
    text_json_text(out, table_key, table);
}

static void add_lines(GString *out, const char *key, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    text_append(text_json_key(out, key), "[");
    for (char **line = lines; *line; line++)
        text_append_json(g_string_append(out, line == lines ? "" : ", "), *line);
    text_append(out, "]");
}

void order_append_json(const Order *order, GString *out)
{
    Settings object;
    read_object(order, &object);
    const char *size = settings_text(&object, SETTING_SIZE);

    text_append(out, "{");
    if (order->agent) {
        request_add_job(out, order->view, order->run);
        text_json_text(out, "agent", order->agent);
    }
    add_name(out, object.name, "object", "database", "table");
    add_name(out, object_target_name(order->object), "target_name", "target_database",
             "target_table");
    text_json_text(out, "type", settings_text(&object, SETTING_TYPE));
    request_add_json(out, "size", size ? size : "null");
    text_json_text(out, "where", settings_text(&object, SETTING_WHERE));
    add_lines(out, "exclude", settings_text(&object, SETTING_EXCLUDE));
    text_json_text(out, "mode", settings_text(&object, SETTING_MODE));
    text_json_text(out, "utility", utility_name(order->plan.utility));
    request_add_json(out, "load_slot", order->plan.load_slot ? "true" : "false");
    add_numbers(out, order->plan.streams, order->plan.sessions);
    report_options_json(&order->plan, text_json_key(out, "options"));
    text_append(out, "}");
}

static ShortText count_or_dash(uint32_t count)
{
    return count > 0 ? text_number(count) : (ShortText){"-"};
}

GStrv order_environment(const Order *order)
{
    Settings object;
    read_object(order, &object);
    g_autoptr(GString) task = g_string_new(NULL);
    order_append_json(order, task);
    const ShortText streams = count_or_dash(order->plan.streams);
    const ShortText source_sessions = count_or_dash(order->plan.sessions[SIDE_SOURCE]);
    const ShortText target_sessions = count_or_dash(order->plan.sessions[SIDE_TARGET]);

    const char *const variables[][2] = {
        {"DMFS_JOB", record_name(order->view->job)},
        {"DMFS_OBJECT", object.name},
        {"DMFS_TARGET_NAME", object_target_name(order->object)},
        {"DMFS_WHERE", settings_text(&object, SETTING_WHERE)},
        {"DMFS_MODE", settings_text(&object, SETTING_MODE)},
        {"DMFS_UTILITY", utility_name(order->plan.utility)},
        {"DMFS_AGENT", order->agent},
        {"DMFS_SOURCE", address_of(order->view->source)},
        {"DMFS_TARGET", address_of(order->view->target)},
        {"DMFS_DATA_STREAMS", streams.text},
        {"DMFS_SOURCE_SESSIONS", source_sessions.text},
        {"DMFS_TARGET_SESSIONS", target_sessions.text},
        {"DMFS_TASK", task->str},
    };
    GStrv environment = g_new0(char *, G_N_ELEMENTS(variables) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        environment[i] = g_strconcat(variables[i][0], "=", variables[i][1], NULL);
    return environment;
}
