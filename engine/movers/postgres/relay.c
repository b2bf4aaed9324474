// One stream: passes rows from a COPY on the source to a COPY on the target, in flat memory.
#include "engine/movers/postgres/relay.h"

#include "engine/base/text.h"
#include "engine/movers/common/progress.h"
#include "engine/movers/common/reply.h"
#include "engine/movers/postgres/snapshot.h"
#include "engine/movers/postgres/unchanged.h"

enum {
    BATCH_BYTES = 64 << 10,
    // A table that fits in its first batch has been read and checked before the target is locked.
    FIRST_BATCH_BYTES = 512 << 10,
    BINARY_NUMBER_BYTES = 4 + 8, // its length and itself
};

static const char BINARY_TRAILER[2] = "\377\377";

struct Relay {
    const Recipe *recipe;
    Session *source;
    Intake *intake;
    bool expects_header;
    GString *batch;
    int64_t batch_rows;
    int64_t leaf; // of the batch
    size_t batch_limit;
    bool is_drained;
    uint64_t checksum;
    int64_t fed_rows;
};

// Whether to wait for a lock on the source.
typedef struct {
    Session *source;
    Intake *intake; // or NULL. It may come to press while the stream waits
    bool is_patient;
} Patience;

#define COPY_OF_QUERY "COPY (%s) TO STDOUT (%s)"

static bool deliver(const Relay *relay, const char *rows, size_t length, int64_t count,
                    GError **error)
{
    progress_add((int64_t)length + count * relay->recipe->row_overhead);
    const bool is_large = !relay->is_drained || count * relay->recipe->streams >= LARGE_ROWS;
    return length == 0 || intake_put(relay->intake, rows, length, is_large, relay->leaf, error);
}

static bool deliver_batch(Relay *relay, GError **error)
{
    if (!deliver(relay, relay->batch->str, relay->batch->len, relay->batch_rows, error))
        return false;
    relay->batch_rows = 0;
    relay->batch_limit = BATCH_BYTES;
    g_string_truncate(relay->batch, 0);
    return true;
}

// The source sends one row at a time. The target is quicker with many in a message.
static bool pass_row(Relay *relay, const char *row, size_t length, GError **error)
{
    if (relay->batch->len + length > relay->batch_limit && !deliver_batch(relay, error))
        return false;
    if (length > relay->batch_limit)
        return deliver(relay, row, length, 1, error);
    text_append_length(relay->batch, row, length);
    relay->batch_rows++;
    return true;
}

// Takes the first field off the row. Returns where the rest starts.
static char *take_number(const Relay *relay, char *row, uint64_t *number)
{
    if (!relay->recipe->is_binary) {
        char *end = NULL;
        *number = (uint64_t)g_ascii_strtoll(row, &end, 10);
        return end + (*end == '\t');
    }
    uint16_t fields = 0;
    memcpy(&fields, row, sizeof fields);
    memcpy(number, row + sizeof fields + BINARY_NUMBER_BYTES - sizeof *number, sizeof *number);
    *number = GUINT64_FROM_BE(*number);
    fields = GUINT16_TO_BE((uint16_t)(GUINT16_FROM_BE(fields) - 1));
    return memcpy(row + BINARY_NUMBER_BYTES, &fields, sizeof fields);
}

// In the binary format the first message starts with the header, and the last is the trailer.
static bool pass_message(Relay *relay, char *message, size_t length, GError **error)
{
    if (relay->expects_header) {
        if (length < sizeof BINARY_HEADER ||
            memcmp(message, BINARY_HEADER, sizeof BINARY_HEADER) != 0)
            return REFUSE(error, EPROTO, "source: its binary COPY has an unknown header");
        relay->expects_header = false;
        message += sizeof BINARY_HEADER;
        length -= sizeof BINARY_HEADER;
    }
    const bool is_trailer = relay->recipe->is_binary && length == sizeof BINARY_TRAILER &&
                            memcmp(message, BINARY_TRAILER, length) == 0;
    if (is_trailer)
        return true;
    uint64_t leaf = 0, hash = 0;
    char *row = relay->recipe->names_leaves ? take_number(relay, message, &leaf) : message;
    row = recipe_has(relay->recipe, PART_HASH) ? take_number(relay, row, &hash) : row;
    relay->checksum += hash;
    if ((int64_t)leaf != relay->leaf && relay->batch_rows > 0 && !deliver_batch(relay, error))
        return false;
    relay->leaf = (int64_t)leaf;
    return pass_row(relay, row, length - (size_t)(row - message), error);
}

static bool pass_rows(Relay *relay, GError **error)
{
    for (;;) {
        char *message = NULL;
        const int length = PQgetCopyData(relay->source->connection, &message, false);
        if (length < 0)
            return length == -1 || session_refuse(relay->source, error);
        const bool is_passed = pass_message(relay, message, (size_t)length, error);
        PQfreemem(message);
        if (!is_passed)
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

// Text that parses as one statement without brackets round it cannot close them either.
static bool admit_where(const Recipe *recipe, Session *source, GError **error)
{
    g_autofree char *bare =
        sql_format("%s WHERE %s", recipe_sql(recipe, PART_SELECT), recipe_sql(recipe, PART_WHERE));
    return session_parse(source, bare, error) || REFUSE_WITHIN(error, "where: ");
}

// Planning the query takes all the locks that it needs. Only that has a time limit, so that the
// stream can tell whom it waits for, and so that a server notices if the mover is killed meanwhile.
// It gets the user's search path, as a condition, a view and even an index may need that.
static bool start_reading(const Transfer *transfer, const char *query, const char *copy,
                          Session *source, GError **error)
{
    static const char PLANNING[] = USERS_PATH "SET LOCAL lock_timeout = 500;";
    const Recipe *recipe = transfer->recipe;
    if (!(transfer->stays_open && session_is_in_transaction(source)) &&
        !snapshot_join(source, transfer->context, error))
        return false;
    if (recipe_has(recipe, PART_WHERE) &&
        (!session_run(source, error, "%s", PLANNING) || !admit_where(recipe, source, error)))
        return false;
    g_autoptr(GString) script = g_string_new(NULL);
    // Only a user's SQL may rightly wait after that, and small tables would be planned twice.
    const bool is_brief = transfer->stays_open && !recipe_runs_users_sql(recipe);
    sql_append(script, is_brief ? "%s" : "%s%s LIMIT 0;" WAIT_FREELY, PLANNING, query);
    sql_append(script, "%s;" EMPTY_PATH, copy);
    if (!transfer->stays_open)
        unchanged_append_end(script, &recipe, 1);
    return session_run(source, error, "%s", script->str);
}

static bool await_source(const Transfer *transfer, const char *query, const char *copy,
                         const Patience *patience, GError **error)
{
    Session *source = patience->source;
    g_auto(Backoff) backoff = {.session = source};
    for (;;) {
        g_autoptr(GError) failure = NULL;
        if (start_reading(transfer, query, copy, source, &failure))
            return true;
        if (failure->code != ERROR_BUSY || !patience->is_patient ||
            (patience->intake && intake_is_pressing(patience->intake))) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        if (!session_run(source, error, "ROLLBACK") ||
            !backoff_pause(&backoff, recipe_sql(transfer->recipe, PART_SOURCE), LOCK_TO_READ,
                           error))
            return false;
    }
}

static bool ask_for_rows(const Transfer *transfer, int64_t stream, const Patience *patience,
                         GError **error)
{
    const Recipe *recipe = transfer->recipe;
    const char *options = recipe_sql(recipe, PART_COPY_OPTIONS);
    g_autoptr(GString) condition = g_string_new(NULL);
    sql_append_term(condition, recipe_sql(recipe, PART_WHERE));
    sql_append_term(condition, transfer->filter);
    append_page_range(condition, recipe, stream);
    g_autofree char *query = sql_format("%s%s%s", recipe_sql(recipe, PART_SELECT),
                                        condition->len > 0 ? " WHERE " : "", condition->str);
    g_autofree char *copy = condition->len == 0 && recipe_has(recipe, PART_WHOLE_TABLE)
                                ? sql_format(EMPTY_PATH "COPY %s TO STDOUT (%s)",
                                             recipe_sql(recipe, PART_WHOLE_TABLE), options)
                                : sql_format(COPY_OF_QUERY, query, options);
    return await_source(transfer, query, copy, patience, error);
}

bool relay_ask(const Transfer *transfer, int64_t stream, Session *source, GError **error)
{
    return ask_for_rows(transfer, stream, &(Patience){source, .is_patient = true}, error);
}

bool relay_ask_query(const Transfer *transfer, const char *query, const char *options,
                     Session *source, bool is_patient, GError **error)
{
    g_autofree char *copy = sql_format(COPY_OF_QUERY, query, options);
    return await_source(transfer, query, copy, &(Patience){source, .is_patient = is_patient},
                        error);
}

bool relay_confirm(const Transfer *transfer, Session *source, int64_t *rows, GError **error)
{
    return transfer->stays_open ? session_await(source, rows, error)
                                : unchanged_await(source, &transfer->recipe, 1, rows, NULL, error);
}

bool relay_feed(Relay *relay, const char *row, size_t length, GError **error)
{
    relay->fed_rows++;
    return pass_row(relay, row, length, error);
}

static bool run_feeder(const Feeder *feeder, int64_t stream, Relay *relay, Tally *sent,
                       GError **error)
{
    if (!feeder->feed(feeder->data, relay->recipe, stream, relay, error))
        return false;
    relay->is_drained = true;
    sent->rows += relay->fed_rows;
    return deliver_batch(relay, error);
}

bool relay_run(const Transfer *transfer, int64_t stream, Session *source, Intake *intake,
               Tally *sent, GError **error)
{
    const Recipe *recipe = transfer->recipe;
    g_autoptr(GString) batch = g_string_sized_new(BATCH_BYTES);
    Relay relay = {recipe, source,
                   intake, recipe->is_binary,
                   batch,  .batch_limit = recipe->is_fetched ? BATCH_BYTES : FIRST_BATCH_BYTES};
    if (feeder_installed())
        return run_feeder(feeder_installed(), stream, &relay, sent, error);
    if (!ask_for_rows(transfer, stream, &(Patience){source, intake, true}, error) ||
        !pass_rows(&relay, error))
        return false;
    relay.is_drained = true;
    sent->checksum += relay.checksum;
    // The target is locked already, and can work while the source checks.
    if (recipe->is_fetched && !deliver_batch(&relay, error))
        return false;
    return relay_confirm(transfer, source, &sent->rows, error) && deliver_batch(&relay, error);
}
