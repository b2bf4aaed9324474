// What a mover is told: the JSON of requests, and a plain mover's variables. See dmfs-mover(7).
#include "engine/mover/request.h"

#include "engine/base/text.h"
#include "engine/format/plan_report.h"
#include "engine/model/name.h"
#include "engine/model/object.h"

void request_clear(Request *request)
{
    g_clear_pointer(&request->line, g_free);
    g_clear_pointer(&request->environment, g_strfreev);
}

static json_t *count_or_null(int64_t count)
{
    return count > 0 ? json_integer(count) : json_null();
}

const char *system_address(const Record *system)
{
    const char *address = record_get(system, SETTING_ADDRESS);
    return address ? address : record_name(system);
}

static json_t *describe_system(const Record *system, const char *charset)
{
    if (!system)
        return json_null();
    Settings settings;
    settings_read(&settings, system);
    return json_pack("{ss ss ss ss? ss?}", "name", settings.name, "kind",
                     settings_text(&settings, SETTING_KIND), "address", system_address(system),
                     "user", settings_text(&settings, SETTING_USER), "charset", charset);
}

static json_t *describe_job(const JobView *view, uint32_t run)
{
    Settings job;
    settings_read(&job, view->job);
    return json_pack(
        "{ss so* so so}", "job", job.name, "run", run > 0 ? json_integer(run) : NULL, "source",
        describe_system(view->source, settings_text(&job, SETTING_SOURCE_CHARSET)), "target",
        describe_system(view->target, settings_text(&job, SETTING_TARGET_CHARSET)));
}

json_t *request_new(const char *step)
{
    return json_pack("{ss}", "step", step);
}

json_t *request_new_for_job(const char *step, const JobView *view, uint32_t run)
{
    json_t *request = request_new(step);
    json_object_update_new(request, describe_job(view, run));
    json_object_set_new(
        request, "schema",
        json_string(setting_keyword(SETTING_SCHEMA, record_number(view->job, SETTING_SCHEMA))));
    json_object_set_new(request, "timeout",
                        count_or_null(record_number(view->job, SETTING_TIMEOUT)));
    return request;
}

static char *dump(json_t *taken)
{
    json_auto_t *json = taken;
    return json_dumps(json, 0);
}

Request request_finish(json_t *request)
{
    return (Request){.line = dump(request)};
}

char *request_write_with_note(json_t *object, const char *note)
{
    g_autofree char *whole = dump(object);
    if (!note)
        return g_steal_pointer(&whole);
    whole[strlen(whole) - strlen("}")] = '\0';
    return g_strconcat(whole, ", \"note\": ", note, "}", NULL);
}

GString *request_open_list(json_t *request, const char *key)
{
    json_object_set_new(request, key, json_array());
    g_autofree char *whole = dump(request);
    return g_string_new_len(whole, (gssize)(strlen(whole) - strlen("]}")));
}

void request_add_entry(GString *text, const char *json)
{
    text_append(g_string_append(text, text->str[text->len - 1] == '[' ? "" : ", "), json);
}

void request_next_list(GString *text, const char *key)
{
    g_string_append_printf(text, "], \"%s\": [", key);
}

Request request_close_list(GString *text)
{
    return (Request){.line = g_string_free(g_string_append(text, "]}"), false)};
}

static json_t *describe_numbers(uint32_t streams, const uint32_t *sessions)
{
    return json_pack("{so so so}", "data_streams", count_or_null(streams), "source_sessions",
                     count_or_null(sessions[SIDE_SOURCE]), "target_sessions",
                     count_or_null(sessions[SIDE_TARGET]));
}

json_t *request_share(const Plan *plan, uint32_t index)
{
    uint32_t first_stream = 0;
    for (uint32_t earlier = 0; earlier < index; earlier++)
        first_stream += plan_share(plan, earlier).streams;
    const Share share = plan_share(plan, index);
    json_t *json = json_pack("{si si si}", "index", index, "count", plan->agents, "first_stream",
                             first_stream);
    json_object_update_new(json, describe_numbers(share.streams, share.sessions));
    return json;
}

static json_t *describe_name(const char *name, const char *key, const char *database_key,
                             const char *table_key)
{
    g_autofree char *database = NULL;
    g_autofree char *table = NULL;
    object_name_split(name, &database, &table, NULL);
    return json_pack("{ss ss? ss?}", key, name, database_key, database, table_key, table);
}

static json_t *list_lines(const char *text)
{
    json_t *list = json_array();
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (char **line = lines; *line; line++)
        json_array_append_new(list, json_string(*line));
    return list;
}

static json_t *describe_options(const Plan *plan)
{
    g_autoptr(GString) options = g_string_new(NULL);
    report_options_json(plan, options);
    return json_loads(options->str, 0, NULL);
}

static json_t *describe_object(const TaskPlan *task)
{
    Settings object;
    object_read(&object, task->object, task->view->job);
    const Plan *plan = &task->plan;
    json_t *json = describe_name(object.name, "object", "database", "table");
    json_object_update_new(json, describe_name(object_target_name(task->object), "target_name",
                                               "target_database", "target_table"));
    json_object_update_new(
        json,
        json_pack("{ss so ss? so so ss ss ss sb so}", "type", settings_text(&object, SETTING_TYPE),
                  "size", plan->size >= 0 ? json_integer(plan->size) : json_null(), "where",
                  settings_text(&object, SETTING_WHERE), "exclude",
                  list_lines(settings_text(&object, SETTING_EXCLUDE)), "key_columns",
                  list_lines(settings_text(&object, SETTING_KEY_COLUMNS)), "mode",
                  settings_text(&object, SETTING_MODE), "verify",
                  settings_text(&object, SETTING_VERIFY), "utility", utility_name(plan->utility),
                  "load_slot", plan->load_slot, "options", describe_options(plan)));
    json_object_update_new(json, describe_numbers(plan->streams, plan->sessions));
    json_object_update_new(
        json, json_pack("{ss?}", "target_map", settings_text(&object, SETTING_TARGET_MAP)));
    json_object_set_new(json, "streams_given",
                        json_boolean(settings_given(&object, SETTING_DATA_STREAMS) ||
                                     record_get(task->view->job, SETTING_DATA_STREAMS)));
    json_object_set_new(json, "memory",
                        task->memory ? json_loads(task->memory, 0, NULL) : json_null());
    return json;
}

json_t *request_task(const TaskPlan *task, const char *agent)
{
    json_t *json = describe_job(task->view, task->run);
    json_object_set_new(json, "agent", agent ? json_string(agent) : json_null());
    json_object_update_new(json, describe_object(task));
    return json;
}

void request_add_objects(GString *text, const JobView *view, const Planner *planner,
                         GHashTable *memories, ObjectFilter *is_listed, const void *data)
{
    TaskPlan task = {.view = view};
    RecordCursor cursor = {.set = view->objects};
    for (size_t position = 0; (task.object = record_cursor_next(&cursor)); position++) {
        if (!plan_object(planner, task.object, &task.plan, NULL, NULL) ||
            !is_listed(data, position, &task.plan))
            continue;
        task.memory = memories ? g_hash_table_lookup(memories, record_name(task.object)) : NULL;
        g_autofree char *entry = dump(describe_object(&task));
        request_add_entry(text, entry);
    }
}

static ShortText count_or_dash(uint32_t count)
{
    return count > 0 ? text_number(count) : (ShortText){"-"};
}

Request request_for_plain_mover(const TaskPlan *task, const char *agent)
{
    Settings object;
    object_read(&object, task->object, task->view->job);
    g_autofree char *json = dump(request_task(task, agent));
    const ShortText streams = count_or_dash(task->plan.streams);
    const ShortText source_sessions = count_or_dash(task->plan.sessions[SIDE_SOURCE]);
    const ShortText target_sessions = count_or_dash(task->plan.sessions[SIDE_TARGET]);

    const char *const variables[][2] = {
        {"DMFS_JOB", record_name(task->view->job)},
        {"DMFS_OBJECT", object.name},
        {"DMFS_TARGET_NAME", object_target_name(task->object)},
        {"DMFS_WHERE", settings_text(&object, SETTING_WHERE)},
        {"DMFS_MODE", settings_text(&object, SETTING_MODE)},
        {"DMFS_KEY_COLUMNS", settings_text(&object, SETTING_KEY_COLUMNS)},
        {"DMFS_UTILITY", utility_name(task->plan.utility)},
        {"DMFS_AGENT", agent},
        {"DMFS_SOURCE", system_address(task->view->source)},
        {"DMFS_TARGET", system_address(task->view->target)},
        {"DMFS_DATA_STREAMS", streams.text},
        {"DMFS_SOURCE_SESSIONS", source_sessions.text},
        {"DMFS_TARGET_SESSIONS", target_sessions.text},
        {"DMFS_TASK", json},
    };
    GStrv environment = g_new0(char *, G_N_ELEMENTS(variables) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        environment[i] = g_strconcat(variables[i][0], "=", variables[i][1], NULL);
    return (Request){.environment = environment};
}
