// One stream: passes rows from a COPY on the source to a COPY on the target, in flat memory.
#include "engine/movers/postgres/relay.h"

#include "engine/base/text.h"
#include "engine/movers/reply.h"

enum {
    MESSAGE_BYTES = 64 << 10,
    // libpq shows an error in a COPY only at its end. Without new ones, a bad first row would be
    // reported after the whole table had been sent. It also bounds the server's memory: in a
    // binary COPY it buffers 1,000 rows of any size.
    STATEMENT_BYTES = 64 << 20,
    // A COMMIT that does not wait wakes the server's WAL writer, which then syncs while the next
    // rows load. Otherwise every stream stands still while one syncs a whole WAL segment.
    STEP_BYTES = 2 << 20,
    // Each statement costs two round trips, which must not count on a slow link.
    STEP_ROUND_TRIPS = 20,
    PROGRESS_MICROSECONDS = G_USEC_PER_SEC / 5,
};

// The signature, no flags and no extension.
static const char BINARY_HEADER[19] = "PGCOPY\n\377\r\n";

static struct {
    GMutex lock;
    int64_t bytes;
    int64_t reported_at;
} progress;

typedef struct {
    const Recipe *recipe;
    SessionPair sessions;
    const char *copy_in;
    GString *message;
    int64_t message_rows;
    bool commits_in_steps;
    int64_t statement_bytes;
    int64_t statement_began;
    int64_t round_trip; // the quickest so far; 0 until one is timed
    int64_t rows_written;
} Relay;

void relay_progress_reset(void)
{
    progress.bytes = 0;
    progress.reported_at = 0;
}

void relay_progress_report(void)
{
    reply("progress", json_integer(progress.bytes));
}

static void progress_add(int64_t bytes)
{
    const int64_t now = g_get_monotonic_time();
    g_mutex_lock(&progress.lock);
    progress.bytes += MAX(bytes, 0);
    if (progress.reported_at == 0) {
        progress.reported_at = now;
    } else if (now - progress.reported_at >= PROGRESS_MICROSECONDS) {
        progress.reported_at = now;
        relay_progress_report();
    }
    g_mutex_unlock(&progress.lock);
}

static bool send_message(Relay *relay, GError **error)
{
    Session *target = relay->sessions.target;
    const int64_t bytes = (int64_t)relay->message->len;
    if (bytes > 0 && PQputCopyData(target->connection, relay->message->str, (int)bytes) != 1)
        return session_refuse(target, error);
    progress_add(bytes + relay->message_rows * relay->recipe->row_overhead);
    relay->statement_bytes += bytes;
    relay->message_rows = 0;
    g_string_truncate(relay->message, 0);
    return true;
}

static bool end_statement(Relay *relay, GError **error)
{
    Session *target = relay->sessions.target;
    relay->statement_bytes = 0;
    return (PQputCopyEnd(target->connection, NULL) == 1 || session_refuse(target, error)) &&
           session_await(target, &relay->rows_written, error);
}

static bool is_statement_full(const Relay *relay)
{
    return relay->statement_bytes >= STATEMENT_BYTES ||
           (relay->commits_in_steps && relay->statement_bytes >= STEP_BYTES &&
            g_get_monotonic_time() - relay->statement_began >=
                STEP_ROUND_TRIPS * relay->round_trip);
}

static bool renew_statement(Relay *relay, GError **error)
{
    if (!send_message(relay, error) || !end_statement(relay, error))
        return false;
    const int64_t asked = g_get_monotonic_time();
    if (!session_run(relay->sessions.target, error, "%s%s",
                     relay->commits_in_steps ? "SET LOCAL synchronous_commit = off; COMMIT; BEGIN;"
                                             : "",
                     relay->copy_in))
        return false;
    relay->statement_began = g_get_monotonic_time();
    relay->round_trip = MIN(relay->round_trip ?: INT64_MAX, relay->statement_began - asked);
    if (relay->recipe->is_binary)
        g_string_append_len(relay->message, BINARY_HEADER, sizeof BINARY_HEADER);
    return true;
}

// The source sends one row at a time. The target is quicker with many in a message, and a long row
// is cut into several so that it is not held twice more.
static bool pass_row(Relay *relay, const char *row, size_t length, GError **error)
{
    relay->message_rows++;
    while (relay->message->len + length >= MESSAGE_BYTES) {
        const size_t part = MESSAGE_BYTES - relay->message->len;
        text_append_length(relay->message, row, part);
        row += part;
        length -= part;
        if (!send_message(relay, error))
            return false;
    }
    text_append_length(relay->message, row, length);
    return true;
}

static bool pass_rows(Relay *relay, GError **error)
{
    for (;;) {
        char *row = NULL;
        const int length = PQgetCopyData(relay->sessions.source->connection, &row, false);
        if (length < 0)
            return length == -1 || session_refuse(relay->sessions.source, error);
        const bool is_passed = pass_row(relay, row, (size_t)length, error);
        PQfreemem(row);
        const bool has_sent = relay->message_rows == 0;
        if (!is_passed || (has_sent && is_statement_full(relay) && !renew_statement(relay, error)))
            return false;
    }
}

// The first and the last range are open, so that no row depends on the count of pages.
static void append_page_range(GString *condition, const Recipe *recipe, int64_t stream)
{
    if (stream > 0)
        sql_append(sql_separate(condition, " AND "), "ctid >= '(%s,0)'",
                   text_number(recipe->pages * stream / recipe->streams).text);
    if (stream < recipe->streams - 1)
        sql_append(sql_separate(condition, " AND "), "ctid < '(%s,0)'",
                   text_number(recipe->pages * (stream + 1) / recipe->streams).text);
}

// Text that parses as one statement without brackets round it cannot close them either. It gets
// the user's own search path, so that it finds the same functions and operators as in psql.
static bool admit_where(const Transfer *transfer, Session *source, GError **error)
{
    g_autofree char *bare =
        sql_format("%s WHERE %s", recipe_sql(transfer->recipe, PART_SELECT), transfer->where);
    return session_run(source, error, "SET LOCAL search_path TO DEFAULT") &&
           (session_parse(source, bare, error) || REFUSE_WITHIN(error, "where: "));
}

static bool start_reading(const Transfer *transfer, int64_t stream, Session *source, GError **error)
{
    const Recipe *recipe = transfer->recipe;
    g_autoptr(GString) script = g_string_new(NULL);
    g_autoptr(GString) condition = g_string_new(NULL);
    sql_append(script,
               "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION SNAPSHOT %L;",
               transfer->snapshot);
    if (transfer->where) {
        if (!session_run(source, error, "%s", script->str) || !admit_where(transfer, source, error))
            return false;
        g_string_truncate(script, 0);
        sql_append(condition, "(%s\n)", transfer->where);
    }
    append_page_range(condition, recipe, stream);
    if (condition->len == 0 && recipe_has(recipe, PART_WHOLE_TABLE))
        sql_append(script, "COPY %s", recipe_sql(recipe, PART_WHOLE_TABLE));
    else
        sql_append(script, "COPY (%s%s%s)", recipe_sql(recipe, PART_SELECT),
                   condition->len > 0 ? " WHERE " : "", condition->str);
    sql_append(script, " TO STDOUT %s; SET LOCAL search_path = ''; %s ROLLBACK",
               recipe_sql(recipe, PART_COPY_OPTIONS), recipe_sql(recipe, PART_CHECK_SOURCE));
    return session_send(source, script->str, error);
}

bool relay_run(const Transfer *transfer, int64_t stream, SessionPair sessions, const char *preamble,
               int64_t *rows, GError **error)
{
    const Recipe *recipe = transfer->recipe;
    g_autofree char *copy_in =
        sql_format("COPY %s FROM STDIN %s", recipe_sql(recipe, PART_DESTINATION),
                   recipe_sql(recipe, PART_COPY_OPTIONS));
    g_autoptr(GString) message = g_string_sized_new(MESSAGE_BYTES);
    Relay relay = {.recipe = recipe,
                   .sessions = sessions,
                   .copy_in = copy_in,
                   .message = message,
                   // Any other stage is unlogged.
                   .commits_in_steps = recipe_stage_becomes_table(recipe)};
    *rows = 0;
    // The source works on its first rows while the target gets ready.
    if (!start_reading(transfer, stream, sessions.source, error) ||
        !session_run(sessions.target, error, "BEGIN; %s %s", preamble, copy_in) ||
        !session_await(sessions.source, NULL, error) || !pass_rows(&relay, error) ||
        !session_await(sessions.source, rows, error) || !send_message(&relay, error) ||
        !end_statement(&relay, error))
        return false;
    return *rows == relay.rows_written ||
           REFUSE(error, EIO, "the source gave %s rows, but the target took %s",
                  text_number(*rows).text, text_number(relay.rows_written).text);
}
