// A task as dmfs hands it to a mover; see dmfs-mover(7).
#include "engine/movers/common/task.h"

const char *field_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

int64_t field_number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

bool field_flag(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_true(value);
}

static bool read_mode(const char *word, Assignment *task, GError **error)
{
    static const char *const WORDS[] = {[TASK_LOAD] = "load",
                                        [TASK_APPEND] = "append",
                                        [TASK_REPLACE] = "replace",
                                        [TASK_MERGE] = "merge"};
    task->is_sync = g_strcmp0(word, "sync") == 0;
    for (task->mode = TASK_LOAD; task->mode <= TASK_MERGE; task->mode++) {
        if (g_strcmp0(task->is_sync ? "replace" : word, WORDS[task->mode]) == 0)
            return true;
    }
    return REFUSE(error, EINVAL, "the mode is none of: load append replace merge sync");
}

bool assignment_read(const json_t *json, Assignment *task, GError **error)
{
    const int64_t streams = MAX(field_number(json, "data_streams"), 1);
    *task = (Assignment){
        .object = field_text(json, "object"),
        .database = field_text(json, "database"),
        .table = field_text(json, "table"),
        .target_database = field_text(json, "target_database"),
        .target_table = field_text(json, "target_table"),
        .target_map = field_text(json, "target_map"),
        .where = field_text(json, "where"),
        .key_columns = json_object_get(json, "key_columns"),
        .memory = json_object_get(json, "memory"),
        .wants_checksum = g_strcmp0(field_text(json, "verify"), "checksum") == 0,
        .size = field_number(json, "size"),
        .data_streams = streams,
        .source_sessions = field_number(json, "source_sessions") ?: streams,
        .target_sessions = field_number(json, "target_sessions") ?: streams,
        .streams_given = field_flag(json, "streams_given"),
    };
    if (!task->database || !task->table || !task->target_database || !task->target_table)
        return REFUSE(error, EINVAL,
                      "this mover copies tables: the object's name and its target_name need two "
                      "parts, as in sales.orders");
    return read_mode(field_text(json, "mode"), task, error);
}

bool assignment_keeps_rows(const Assignment *task)
{
    return task->mode == TASK_APPEND || task->mode == TASK_MERGE;
}

int64_t assignment_streams(const Assignment *task)
{
    return MIN(task->data_streams, MIN(task->source_sessions, task->target_sessions));
}
