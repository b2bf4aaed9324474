// The one transaction that puts a group's new rows into a target that ODBC reaches.
#include "engine/movers/odbc/transaction.h"

#include "engine/base/text.h"
#include "engine/movers/common/parallel.h"
#include "engine/movers/common/progress.h"
#include "engine/movers/common/sql.h"
#include "engine/movers/odbc/batch.h"
#include "engine/movers/odbc/creation.h"
#include "engine/movers/odbc/mariadb_keys.h"
#include "engine/movers/odbc/query.h"
#include "engine/movers/odbc/references.h"

// In another order, a planner would bet on finding one soon, with a plan that is quadratic.
#define FIRST_REPEATED " HAVING COUNT(*) > 1 ORDER BY COUNT(*) DESC <first>"

// One table's part in it.
typedef struct {
    Connection *target;
    const Passage *passage;
    const char *table; // that gets the rows first: the target, or a stage
    const Source *source;
    const Reading *reading;
    _Atomic int64_t rows;
} Filling;

// The streams take turns on the one connection.
static GMutex turn;

static bool is_merged(const Passage *passage)
{
    return passage->task.mode == TASK_MERGE && !passage->creates_table;
}

// The template may have any placeholder that is about one table.
static char *fill_in(const Filling *filling, const char *template)
{
    const Passage *passage = filling->passage;
    g_autofree char *columns = attributes_join(passage->filled, "<column>", ", ");
    g_autofree char *key = attributes_join(passage->key, "<column>", ", ");
    g_autofree char *own_key = attributes_join(passage->key, "t.<column>", ", ");
    g_autofree char *match = attributes_join(passage->key, "t.<column> = s.<column>", " AND ");
    g_autofree char *set = attributes_join(passage->filled, filling->target->dialect->set, ", ");
    g_autofree char *insert = passage_insertion(passage, passage->target->quoted);
    g_autofree char *first = template_fill(filling->target->dialect->row_at, "skipped", "0", NULL);
    return template_fill(template, "table", passage->target->quoted, "stage", filling->table,
                         "columns", columns, "key", key, "own_key", own_key, "match", match, "set",
                         set, "insert", insert, "top", filling->target->dialect->top ?: "", "first",
                         first, NULL);
}

static bool run(const Filling *filling, const char *template, GError **error)
{
    g_autofree char *sql = fill_in(filling, template);
    return connection_run(filling->target, sql, error);
}

static json_t *ask(const Filling *filling, const char *template, GError **error)
{
    g_autofree char *sql = fill_in(filling, template);
    return query_rows(filling->target, sql, error);
}

static bool check_unique(const Filling *filling, const char *template, const char *whose,
                         GError **error)
{
    g_autoptr(json_t) twice = ask(filling, template, error);
    if (json_array_size(twice) == 0)
        return twice != NULL;
    g_autofree char *key = attributes_join(filling->passage->key, "<column>", ", ");
    g_autofree char *values = rows_join(twice, 0);
    return REFUSE(error, EINVAL, "%s the same key twice: (%s)=(%s)", whose, key, values);
}

// The last check compares keys as the target does, to which 'a' and 'A' may be one.
static bool merge(const Filling *filling, GError **error)
{
    if (!check_unique(filling, "SELECT <top><key> FROM <stage> GROUP BY <key>" FIRST_REPEATED,
                      "the source gave", error))
        return false;
    return filling->passage->creates_table ||
           (run(filling, filling->target->dialect->update, error) &&
            run(filling,
                "<insert> SELECT <columns> FROM <stage> s"
                " WHERE NOT EXISTS (SELECT 1 FROM <table> t WHERE <match>)",
                error) &&
            check_unique(filling,
                         "SELECT <top><own_key> FROM <stage> s JOIN <table> t ON <match>"
                         " GROUP BY <own_key>" FIRST_REPEATED,
                         "the target would have", error));
}

static bool make_room(const Filling *filling, const char *deletion, GError **error)
{
    const Passage *passage = filling->passage;
    if (passage->task.mode == TASK_REPLACE)
        return run(filling, deletion, error);
    if (passage->task.mode != TASK_LOAD)
        return true;
    g_autoptr(json_t) row = ask(filling, "SELECT <top>1 FROM <table> ORDER BY 1 <first>", error);
    return row && (json_array_size(row) == 0 ||
                   REFUSE(error, EEXIST, "target: %s" LOAD_REFUSAL, passage->target->quoted));
}

static bool run_stream(void *data, int64_t stream, GError **error)
{
    Filling *filling = data;
    g_autoptr(Batch) batch = batch_new(filling->target, &turn, filling->passage, filling->table);
    g_auto(Converter) converter = converter_make(filling->passage, batch_take, batch);
    if (!filling->source->read(filling->reading, stream, &converter, error) ||
        !batch_flush(batch, error))
        return false;
    filling->rows += converter.rows;
    return true;
}

// An append's rows cannot be told from the others.
static bool check_count(const Filling *filling, GError **error)
{
    if (filling->passage->task.mode == TASK_APPEND && !filling->passage->creates_table)
        return true;
    // On Teradata a bare COUNT is an INTEGER, and overflows.
    g_autofree char *sql = fill_in(filling, "SELECT CAST(COUNT(*) AS DECIMAL(20,0)) FROM <stage>");
    int64_t rows = 0;
    return query_number(filling->target, sql, &rows, error) &&
           (rows == filling->rows ||
            REFUSE(error, EIO, "the source gave %s rows, but the target took %s",
                   text_number(filling->rows).text, text_number(rows).text));
}

static bool advance_counters(const Filling *filling, GError **error)
{
    const Dialect *dialect = filling->target->dialect;
    if (filling->passage->creates_table)
        return true;
    g_autoptr(json_t) statements = dictionary_ask(DICTIONARY_OF(filling->target), dialect->counters,
                                                  "", filling->passage->target->quoted, error);
    for (size_t i = 0; i < json_array_size(statements); i++) {
        if (!connection_run(filling->target, rows_text(statements, i, 0), error))
            return false;
    }
    return statements != NULL;
}

// A default of now() is meant in the server's own zone. But only in UTC is each instant one time.
static bool choose_zone(const Filling *filling, GError **error)
{
    const Passage *passage = filling->passage;
    const Layout *layout = passage->target;
    const Dialect *dialect = layout->dialect;
    const Attribute *instant = NULL;
    for (guint i = 0; i < passage->lanes->len; i++) {
        if (passage_lane(passage, i)->to->capacity.form == FORM_INSTANT)
            instant = passage_lane(passage, i)->to;
    }
    if (!instant)
        return connection_run(filling->target, dialect->in_own_zone, error);
    g_autoptr(json_t) clocks = dictionary_ask(DICTIONARY_OF(filling->target), dialect->local_clocks,
                                              layout->database, layout->name, error);
    for (size_t i = 0; i < json_array_size(clocks); i++) {
        const Attribute *clock = layout_find(layout, rows_text(clocks, i, 0) ?: "");
        if (clock && !g_ptr_array_find(passage->filled, clock, NULL))
            return REFUSE(error, EINVAL,
                          "target: column %s of %s would get the time in UTC, in which %s must be "
                          "written; make it a timestamp, or copy from a view that gives its values",
                          clock->quoted, layout->quoted, instant->quoted);
    }
    return clocks && connection_run(filling->target, dialect->in_utc, error);
}

static bool fill(Transaction *transaction, guint place, Filling *filling, GError **error)
{
    const int64_t bytes_before = progress_bytes();
    transaction->culprit = filling->passage->task.object;
    if (!choose_zone(filling, error) ||
        (!filling->passage->creates_table && !make_room(filling, "DELETE FROM <table>", error)) ||
        !parallel_run(0, filling->reading->streams, run_stream, filling, transaction->interrupt,
                      error) ||
        !check_count(filling, error) ||
        (filling->passage->task.mode == TASK_MERGE && !merge(filling, error)) ||
        !advance_counters(filling, error))
        return false;
    transaction->rows[place] = filling->rows;
    transaction->bytes[place] = progress_bytes() - bytes_before;
    transaction->culprit = NULL;
    return true;
}

static bool lock(const Filling *filling, GError **error)
{
    g_autofree char *sql = fill_in(filling, filling->target->dialect->lock);
    return connection_await(filling->target, sql, filling->passage->target->quoted, error) &&
           layout_confirm(filling->passage->target, DICTIONARY_OF(filling->target), SIDE_TARGET,
                          error);
}

// A reader of a file would keep it from being committed.
static void rest(const Source *source)
{
    if (source->rest)
        source->rest();
}

// A missing table has no foreign key, so it is a group by itself.
static bool create(Transaction *transaction, Filling *filling, GError **error)
{
    const Layout *layout = filling->passage->target;
    filling->table =
        creation_begin(filling->target, layout, filling->passage->task.target_map, error);
    const bool is_filled = filling->table && fill(transaction, 0, filling, error);
    rest(filling->source);
    if (is_filled && creation_commit(filling->target, layout, filling->table, error))
        return true;
    creation_abandon(filling->target, layout, filling->table);
    return false;
}

static bool stage_merge(Filling *filling, GError **error)
{
    const Layout *target = filling->passage->target;
    const Dialect *dialect = target->dialect;
    if (!is_merged(filling->passage))
        return true;
    g_autofree char *stage =
        template_fill(dialect->stage_name, "database", dialect_quote(dialect, target->database),
                      "name", creation_name_stage(), NULL);
    filling->table = intern(stage);
    return run(filling, dialect->create_stage, error);
}

static bool change(Transaction *transaction, Filling *fillings, GError **error)
{
    Connection *target = transaction->target;
    const GPtrArray *group = transaction->group;
    const bool suspends_keys = references_need_suspending(group);
    bool is_fine = !suspends_keys || connection_run(target, target->dialect->suspend_keys, error);
    for (guint i = 0; is_fine && i < group->len; i++) {
        transaction->culprit = fillings[i].passage->task.object;
        is_fine = mariadb_keys_check(target, fillings[i].passage, error) &&
                  stage_merge(&fillings[i], error);
    }
    is_fine = is_fine && connection_begin(target, error);
    for (guint i = 0; is_fine && i < group->len; i++) {
        transaction->culprit = fillings[i].passage->task.object;
        is_fine = lock(&fillings[i], error);
    }
    for (guint i = 0; is_fine && i < group->len; i++)
        is_fine = fill(transaction, i, &fillings[i], error);
    rest(transaction->source);
    if (!is_fine ||
        (suspends_keys && !references_check(target, group, &transaction->culprit, error)) ||
        !connection_commit(target, error))
        return false;

    // If these fail, so does the next use of the connection.
    for (guint i = 0; i < group->len; i++)
        run(&fillings[i], is_merged(fillings[i].passage) ? target->dialect->drop_stage : NULL,
            NULL);
    connection_run(target, suspends_keys ? target->dialect->resume_keys : NULL, NULL);
    return true;
}

// By name, two jobs take their locks in the same order.
static int compare_targets(const void *one, const void *other)
{
    return strcmp((*(const Reading *const *)one)->passage->target->quoted,
                  (*(const Reading *const *)other)->passage->target->quoted);
}

bool transaction_run(Transaction *transaction, GError **error)
{
    GPtrArray *group = transaction->group;
    g_autofree Filling *fillings = g_new0(Filling, group->len);
    g_ptr_array_sort(group, compare_targets);
    for (guint i = 0; i < group->len; i++) {
        const Reading *reading = group->pdata[i];
        fillings[i] =
            (Filling){transaction->target, reading->passage, reading->passage->target->quoted,
                      transaction->source, reading,          0};
    }
    return (group->len == 1 && fillings->passage->creates_table ? create : change)(transaction,
                                                                                   fillings, error);
}

bool transaction_rehearse(Connection *target, const Passage *passage, GError **error)
{
    Filling filling = {target, passage, .table = passage->target->quoted};
    if (!mariadb_keys_check(target, passage, error) || !choose_zone(&filling, error) ||
        !stage_merge(&filling, error))
        return false;
    const bool is_fine =
        connection_begin(target, error) &&
        make_room(&filling, "DELETE FROM <table> WHERE 1 = 0", error) &&
        run(&filling, "<insert> SELECT <columns> FROM <table> WHERE 1 = 0", error) &&
        (!is_merged(passage) || merge(&filling, error));
    connection_roll_back(target, NULL);
    run(&filling, is_merged(passage) ? target->dialect->drop_stage : NULL, NULL);
    return is_fine;
}
