// The steps for a target that ODBC reaches.
#include "engine/movers/common/deferred.h"
#include "engine/movers/common/progress.h"
#include "engine/movers/common/reply.h"
#include "engine/movers/common/sql.h"
#include "engine/movers/odbc/creation.h"
#include "engine/movers/odbc/query.h"
#include "engine/movers/odbc/references.h"
#include "engine/movers/odbc/sink.h"
#include "engine/movers/odbc/transaction.h"

// Connecting would take most of the time of a small table.
static Connection *kept;

static void release(void)
{
    g_clear_pointer(&kept, connection_close);
}

static bool ensure_kept(const json_t *systems, GError **error)
{
    kept = kept ?: connection_open(systems, SIDE_TARGET, error);
    return kept != NULL;
}

static bool check_target(const Layout *target, GError **error)
{
    if (layout_is(target, "view"))
        return REFUSE(error, EINVAL, "target: %s is not a table", target->quoted);
    if (!layout_is(target, "table"))
        return REFUSE(error, ENOTSUP,
                      "target: %s is a table of the kind %s; through ODBC, only an ordinary table "
                      "with transactions can be written safely",
                      target->quoted, target->kind);
    return !target->has_triggers ||
           REFUSE(error, ENOTSUP,
                  "target: %s has triggers, which could change its rows or those of other tables; "
                  "drop them, or set target_name",
                  target->quoted);
}

static bool draw(Outline *outline, const Source *source, const json_t *request, GError **error)
{
    if (!ensure_kept(request, error) ||
        !outline_draw(outline, request, source, DICTIONARY_OF(kept), error))
        return false;
    for (guint i = 0; i < outline->prospects->len; i++) {
        Prospect *prospect = outline_at(outline, i);
        if (prospect->passage)
            check_target(prospect->passage->target, &prospect->error);
        prospect_judge(prospect);
    }
    return references_note(kept, outline, error);
}

static void report_ties(const Passage *passage)
{
    const json_t *ties = json_object_get(passage->note, "ties");
    if (json_array_size(ties) == 0)
        return;
    g_autofree char *text = g_strdup_printf(
        "%s is tied to %s by a foreign key, so they are published together or not at all",
        passage->task.object, json_string_value(json_array_get(ties, 0)));
    reply_finding("note", passage->task.object, text);
}

// A user may think that the address decides where a table goes. NULL if none goes elsewhere.
static char *remark_on_database(const Outline *outline)
{
    const char *question = kept->dialect->own_database;
    g_autoptr(json_t) rows = question ? query_rows(kept, question, NULL) : NULL;
    const char *own = rows_text(rows, 0, 0);
    for (guint i = 0; own && i < outline->prospects->len; i++) {
        const Passage *passage = outline_at(outline, i)->passage;
        if (passage && !g_str_equal(passage->target->database, own))
            return g_strdup_printf("%s goes into the database %s, although the target's address "
                                   "names %s; only target_name changes that",
                                   passage->task.object, passage->target->database, own);
    }
    return NULL;
}

static bool check(const Source *source, const json_t *request, Response *response G_GNUC_UNUSED,
                  GError **error)
{
    g_auto(Outline) outline = {0};
    if (!draw(&outline, source, request, error))
        return false;
    for (guint i = 0; i < outline.prospects->len; i++) {
        Prospect *prospect = outline_at(&outline, i);
        const Passage *passage = prospect->passage;
        if (passage && !passage->creates_table)
            transaction_rehearse(kept, passage, &prospect->error);
        if (prospect->error)
            reply_finding("error", prospect->object, prospect->error->message);
        if (passage)
            report_ties(passage);
    }
    g_autofree char *remark = remark_on_database(&outline);
    if (remark)
        reply_finding("note", NULL, remark);
    return true;
}

static bool begin(const Source *source, const json_t *request, Response *response, GError **error)
{
    g_auto(Outline) outline = {0};
    if (!draw(&outline, source, request, error))
        return false;
    g_autofree char *remark = remark_on_database(&outline);
    if (remark)
        reply_log("%s", remark);
    creations_sweep(kept);
    release();
    for (guint i = 0; i < outline.prospects->len; i++) {
        const Prospect *prospect = outline_at(&outline, i);
        reply_note(prospect->object, prospect->error ? NULL : json_incref(prospect->passage->note),
                   prospect->error);
    }
    response->result = json_incref(outline.context);
    return true;
}

static bool start(Reading *reading, const Source *source, GError **error)
{
    Assignment task;
    if (!assignment_read(reading->systems, &task, error) ||
        !reading_start(reading, source, &task, error))
        return false;
    return ensure_kept(reading->systems, error);
}

static bool publish(Transaction *transaction, GError **error)
{
    transaction->target = kept;
    transaction->interrupt = connections_interrupt;
    const bool is_done = transaction_run(transaction, error);
    connections_resume();
    progress_report();
    if (!is_done)
        release();
    return is_done;
}

// Tied tables are read as they are published: at one moment, and with no need for a stage.
static bool copy(const Source *source, const json_t *request, Response *response, GError **error)
{
    json_t *note = json_object_get(request, "note");
    g_autoptr(Reading) reading =
        reading_new(note, request, json_object_get(request, "task"), error);
    if (!reading)
        return false;
    progress_reset();
    if (json_array_size(json_object_get(note, "ties")) > 0) {
        reply("target-unchanged", NULL);
        reply_used(&reading->passage->task, 1, 1);
        progress_report();
        *response = (Response){.word = "deferred"};
        return true;
    }
    g_autoptr(GPtrArray) group = g_ptr_array_new();
    g_ptr_array_add(group, reading);
    int64_t rows = 0;
    int64_t bytes = 0;
    if (!start(reading, source, error))
        return false;
    reply_used(&reading->passage->task, reading->streams, 1);
    if (!publish(&(Transaction){.source = source, .group = group, .rows = &rows, .bytes = &bytes},
                 error))
        return false;
    reply("rows", json_integer(rows));
    return true;
}

typedef struct {
    const Source *source;
    const json_t *request;
} Ending;

static bool publish_tied(void *data, const GPtrArray *deferred, const char **culprit,
                         GError **error)
{
    const Ending *ending = data;
    g_autoptr(GPtrArray) group = g_ptr_array_new_with_free_func(reading_free);
    for (guint i = 0; i < deferred->len; i++) {
        Reading *reading =
            reading_new(deferred_note(deferred->pdata[i]), ending->request, ending->request, error);
        if (!reading)
            return false;
        g_ptr_array_add(group, reading);
        if (ending->source->divide && !ending->source->divide(reading, error))
            return false;
    }
    g_autofree int64_t *rows = g_new0(int64_t, group->len);
    g_autofree int64_t *bytes = g_new0(int64_t, group->len);
    Transaction transaction = {
        .source = ending->source, .group = group, .rows = rows, .bytes = bytes};
    if (!ensure_kept(ending->request, error) || !publish(&transaction, error)) {
        *culprit = intern(transaction.culprit);
        return false;
    }
    for (guint i = 0; i < group->len; i++)
        reply("settled", json_pack("{ss sn sI sI}", "object",
                                   ((Reading *)group->pdata[i])->passage->task.object, "error",
                                   "rows", (json_int_t)rows[i], "bytes", (json_int_t)bytes[i]));
    return true;
}

static bool end(const Source *source, const json_t *request, Response *response G_GNUC_UNUSED,
                GError **error)
{
    progress_reset();
    return deferred_settle(
        request, &(Publisher){.publish = publish_tied, .data = &(Ending){source, request}}, error);
}

const Sink ODBC_SINK = {check, begin, copy, end, release};
