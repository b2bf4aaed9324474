// Loads a staging table, checks it, and gives its rows to the real table in one request.
#include "engine/movers/tdload/stage.h"

#include "engine/base/text.h"
#include "engine/movers/common/reply.h"
#include "engine/movers/common/sql.h"
#include "engine/movers/tdload/definition.h"
#include "engine/movers/tdload/syntax.h"
#include "engine/movers/tdload/tool.h"

// The family is the same for all attempts of one job at one table, so each can drop what the last
// one left. The rest of the name is new each time, so that none can publish another's rows. With
// the endings of tdload's tables it stays within the 30 characters of older systems.
typedef struct {
    const Load *load;
    char family[sizeof "dmfs_0123456789_"];
    char name[sizeof "dmfs_0123456789_01234567"];
    const char *table;       // quoted, as is the next
    const char *destination; // the real table, or a new one that is renamed once it is full
    bool is_missing;
    const char *definition; // of a missing table
    GStrv key;              // for merge
} Stage;

static void name_stage(Stage *stage)
{
    const Assignment *task = &stage->load->task;
    g_autofree char *owner = g_strjoin("/", stage->load->job ?: "", task->target_table, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, owner, -1);
    g_snprintf(stage->family, sizeof stage->family, "dmfs_%.10s_", hash);
    g_snprintf(stage->name, sizeof stage->name, "%s%08x", stage->family, g_random_int());
    g_autofree char *new_table = g_strconcat(stage->name, "_new", NULL);
    stage->table = sql_qualify(task->target_database, stage->name);
    stage->destination =
        sql_qualify(task->target_database, stage->is_missing ? new_table : task->target_table);
}

// Each name as `format` has it.
static const char *list(GStrv names, const char *format, const char *separator)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (char **name = names; *name; name++)
        sql_append(sql_separate(out, separator), format, *name);
    return intern(out->str);
}

// The order drops a stage before its work tables, which a locked one needs until then.
static bool add_drops(const Stage *stage, bool keeps_errors, GString *script, GError **error)
{
    const char *database = stage->load->task.target_database;
    g_autofree char *rest = sql_format(
        "DBC.TablesV WHERE DatabaseName = %L AND SUBSTR(TableName, 1, %s) = %L ORDER BY TableName",
        database, text_number((int64_t)strlen(stage->family)).text, stage->family);
    g_autoptr(GString) query = g_string_new(NULL);
    bteq_add_query(query, "table", "TableName", rest);
    g_autofree char *answer = bteq_ask(&stage->load->target, query, NULL, error);
    g_auto(GStrv) names = answer ? bteq_values(answer, "table") : NULL;
    for (char **name = names; name && *name; name++) {
        if (keeps_errors && (g_str_has_suffix(*name, "_ET") || g_str_has_suffix(*name, "_UV")))
            reply_log("the error table %s.%s stays until the next attempt", database, *name);
        else
            bteq_add(script, "DROP TABLE %I.%I", database, *name);
    }
    return answer;
}

// An index of its own keeps the stage from getting the others, which Load and Update refuse. With
// the same primary index, no row changes its AMP when it is published.
static bool create(Stage *stage, const DbcTable *shape, GError **error)
{
    g_autoptr(GString) script = g_string_new(NULL);
    g_autofree char *definition =
        stage->is_missing ? definition_read(stage->load, stage->destination, error) : NULL;
    if ((stage->is_missing && !definition) || !add_drops(stage, false, script, error))
        return false;
    stage->definition = intern(definition);
    if (definition)
        bteq_add(script, "%s", definition);
    g_autofree char *index =
        sql_format(*shape->primary_index ? "PRIMARY INDEX (%s)" : "NO PRIMARY INDEX",
                   list(shape->primary_index, "%I", ", "));
    bteq_add(script, "CREATE MULTISET TABLE %s%s AS %s WITH NO DATA %s", stage->table,
             definition ? definition_map(stage->load) : "", stage->destination, index);
    reply_log("the stage is %s", stage->table);
    return bteq_change(&stage->load->target, SESSION_TERADATA, script, error) ||
           REFUSE_WITHIN(error,
                         "cannot create the %s: ", definition ? "table or its stage" : "stage");
}

// Within one system, a table would lose the rows that its own `where` or a view over it leaves out.
// Addresses cannot tell, but the source has the stage only if it is that system.
static bool protect_source(const Stage *stage, const DbcTable *source, GError **error)
{
    const Assignment *task = &stage->load->task;
    if (!source->is_view && !(syntax_is_same_name(task->database, task->target_database) &&
                              syntax_is_same_name(task->table, task->target_table)))
        return true;
    g_autofree char *rest = sql_format("DBC.TablesV WHERE DatabaseName = %L AND TableName = %L",
                                       task->target_database, stage->name);
    int64_t stages = 0;
    return bteq_count(&stage->load->source, rest, &stages, error) &&
           (stages == 0 ||
            REFUSE(error, EINVAL, "the source and the target are one system, so %s",
                   source->is_view ? "the view may read the very table that it would change"
                                   : "the table would be copied onto itself; set target_name"));
}

static bool check_keys(const Stage *stage, const char *answer, GError **error)
{
    int64_t nulls = 0;
    int64_t repeats = 0;
    if (!bteq_read_count(answer, "nulls", &nulls, error) ||
        !bteq_read_count(answer, "repeats", &repeats, error))
        return false;
    const char *key = list(stage->key, "%s", ", ");
    if (nulls > 0)
        return REFUSE(error, EINVAL, "merge cannot match a NULL; rows with one in the key (%s): %s",
                      key, text_number(nulls).text);
    return repeats == 0 ||
           REFUSE(error, EINVAL,
                  "merge needs each key once; values of the key (%s) that repeat: %s", key,
                  text_number(repeats).text);
}

static bool check(const Stage *stage, int64_t expected, GError **error)
{
    g_autoptr(GString) script = g_string_new(NULL);
    bteq_add_count(script, "rows", stage->table);
    if (stage->key) {
        g_autofree char *nulls =
            sql_format("%s WHERE %s", stage->table, list(stage->key, "%I IS NULL", " OR "));
        const char *key = list(stage->key, "%I", ", ");
        g_autofree char *repeats = sql_format(
            "(SELECT %s FROM %s GROUP BY %s HAVING CAST(COUNT(*) AS BIGINT) > 1) AS twice", key,
            stage->table, key);
        bteq_add_count(script, "nulls", nulls);
        bteq_add_count(script, "repeats", repeats);
    }
    g_autofree char *answer = bteq_ask(&stage->load->target, script, NULL, error);
    int64_t rows = 0;
    if (!answer || !bteq_read_count(answer, "rows", &rows, error))
        return false;
    if (rows != expected)
        return REFUSE(error, EIO, "the source has %s rows, but the stage has %s",
                      text_number(expected).text, text_number(rows).text);
    return !stage->key || check_keys(stage, answer, error);
}

// A new table would give the copied numbers again, and only its definition says where it starts.
static bool renumber(const Stage *stage, const DbcTable *source, GError **error)
{
    const char *column = table_identity(source);
    if (!stage->is_missing || !column)
        return true;
    g_autofree char *definition =
        definition_renumber(stage->load, stage->definition, column, stage->table, error);
    if (!definition)
        return false;
    g_autoptr(GString) script = g_string_new(NULL);
    bteq_add(script, "DROP TABLE %s", stage->destination);
    bteq_add(script, "%s", definition);
    return bteq_change(&stage->load->target, SESSION_TERADATA, script, error) ||
           REFUSE_WITHIN(error,
                         "cannot make the column %s go on after the copied numbers: ", column);
}

// MERGE would need the primary index and the partitioning columns to be in the key; DELETE and
// INSERT work for any table. A line that ends without a semicolon keeps them in one request.
static bool publish(const Stage *stage, TdloadTransfer *transfer, GError **error)
{
    const Assignment *task = &stage->load->task;
    g_autoptr(GString) script = g_string_new(NULL);
    if (stage->key) {
        const char *key = list(stage->key, "%I", ", ");
        sql_append(script, "DELETE FROM %s WHERE (%s) IN (SELECT %s FROM %s)\n;",
                   stage->destination, key, key, stage->table);
    } else {
        sql_append(script, "DELETE FROM %s ALL\n;", stage->destination);
    }
    bteq_add(script, "INSERT INTO %s SELECT * FROM %s\n;COMMIT", stage->destination, stage->table);
    if (stage->is_missing) {
        bteq_add(script, "RENAME TABLE %s TO %I.%I", stage->destination, task->target_database,
                 task->target_table);
        bteq_add(script, "COMMIT");
    }
    transfer->has_touched_target = true;
    return bteq_change(&stage->load->target, SESSION_ANSI, script, error) ||
           REFUSE_WITHIN(error, "the table is as it was, or wholly new if only the answer was "
                                "lost, as publishing failed: ");
}

// A failure here changes nothing about the copy.
static void sweep(const Stage *stage, bool keeps_errors)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) script = g_string_new(NULL);
    tool_forget_stop();
    if (!add_drops(stage, keeps_errors, script, &error) ||
        (script->len > 0 && !bteq_change(&stage->load->target, SESSION_TERADATA, script, &error)))
        reply_log("the tables %s* may stay until the next attempt: %s", stage->family,
                  error->message);
}

bool stage_copy(TdloadTransfer *transfer, const DbcTable *source, const DbcTable *target,
                GError **error)
{
    const Assignment *task = &transfer->load.task;
    const DbcTable *shape = target->is_missing ? source : target;
    g_auto(GStrv) key = task->mode == TASK_MERGE ? table_merge_key(shape, task, error) : NULL;
    if (task->mode == TASK_MERGE && !key)
        return false;
    Stage stage = {.load = &transfer->load, .is_missing = target->is_missing, .key = key};
    name_stage(&stage);
    int64_t rows = 0;
    const bool is_copied = create(&stage, shape, error) && protect_source(&stage, source, error) &&
                           transfer_run(transfer, stage.name, error) &&
                           transfer_count_source(transfer, &rows, error) &&
                           check(&stage, rows, error) && renumber(&stage, source, error) &&
                           publish(&stage, transfer, error);
    if (is_copied)
        reply("rows", json_integer(rows));
    // A DROP would wait for the locks of a tdload that still runs.
    if (!transfer_lacks_slot(transfer))
        sweep(&stage, transfer->outcome.rows[TALLY_REJECTED] > 0);
    return is_copied;
}
