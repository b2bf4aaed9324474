// A COPY on the target, which any number of streams may feed at once.
#include "engine/movers/postgres/intake.h"

#include "engine/base/text.h"

enum {
    // libpq would keep a copy of a longer one.
    LONGEST_MESSAGE = 128 << 10,
    // libpq shows an error in a COPY only at its end. Without new ones, a bad first row would be
    // reported after the whole table had been sent. It also bounds the server's memory: in a
    // binary COPY it buffers 1,000 rows of any size.
    STATEMENT_BYTES = 64 << 20,
    // A COMMIT that does not wait wakes the server's WAL writer, which then syncs while the next
    // rows load. Otherwise every stream stands still while one syncs a whole WAL segment.
    STEP_BYTES = 2 << 20,
    // Each statement costs two round trips, which must count for little on a slow link.
    STEP_ROUND_TRIPS = 20,
};

const char BINARY_HEADER[19] = "PGCOPY\n\377\r\n";

struct Intake {
    GMutex lock;
    Session *target;
    const Recipe *recipe;
    const Arrival *arrival;
    Delivery *delivery;   // NULL for a stage
    const char *patch;    // the table, if it is the stage of a patch
    char *statement;      // NULL until it is open
    const json_t *leaves; // NULL unless the rows go straight into those
    int64_t leaf;
    _Atomic bool is_pressing;
    bool commits_in_steps;

    int64_t statement_bytes;
    int64_t statement_began;
    int64_t round_trip; // the quickest start of a statement
    int64_t rows;       // of the statements that have ended
    GError *failure;
};

static Intake *intake_new(Session *target, const Recipe *recipe, Delivery *delivery)
{
    Intake *intake = g_new(Intake, 1);
    *intake = (Intake){
        .target = target,
        .recipe = recipe,
        .delivery = delivery,
        // Any other stage is unlogged.
        .commits_in_steps = !delivery && recipe_stage_becomes_table(recipe),
        .round_trip = G_USEC_PER_SEC,
    };
    g_mutex_init(&intake->lock);
    return intake;
}

Intake *intake_new_direct(Delivery *delivery, const Arrival *arrival)
{
    Intake *intake = intake_new(delivery->group.target, arrival->recipe, delivery);
    intake->arrival = arrival;
    intake->is_pressing = !delivery->group.is_direct;
    return intake;
}

Intake *intake_new_staged(Session *target, const Recipe *recipe)
{
    return intake_new(target, recipe, NULL);
}

Intake *intake_new_patch(Session *target, const Arrival *arrival)
{
    Intake *intake = intake_new(target, arrival->recipe, NULL);
    intake->patch = arrival->patch.stage;
    intake->is_pressing = true;
    return intake;
}

bool intake_is_pressing(Intake *intake)
{
    return intake->is_pressing;
}

void intake_free(Intake *intake)
{
    g_mutex_clear(&intake->lock);
    g_free(intake->statement);
    g_clear_error(&intake->failure);
    g_free(intake);
}

static bool send_bytes(Intake *intake, const char *bytes, size_t length)
{
    for (size_t sent = 0; sent < length; sent += LONGEST_MESSAGE) {
        const int part = (int)MIN(length - sent, LONGEST_MESSAGE);
        if (PQputCopyData(intake->target->connection, bytes + sent, part) != 1)
            return session_refuse(intake->target, &intake->failure);
    }
    intake->statement_bytes += (int64_t)length;
    return true;
}

static bool begin_statement(Intake *intake, const char *preamble)
{
    const int64_t asked = g_get_monotonic_time();
    if (!session_run(intake->target, &intake->failure, "%s %s", preamble, intake->statement))
        return false;
    intake->statement_bytes = 0;
    intake->statement_began = g_get_monotonic_time();
    intake->round_trip = MIN(intake->round_trip, intake->statement_began - asked);
    return !intake->recipe->is_binary || send_bytes(intake, BINARY_HEADER, sizeof BINARY_HEADER);
}

// Always false. The delivery starts over, and has the target find each row's partition.
static bool give_up_leaves(Intake *intake)
{
    g_string_truncate(intake->arrival->recipe->sql[PART_LEAVES], 0);
    g_clear_error(&intake->failure);
    return REFUSE(&intake->failure, ERROR_BUSY, "the two sides divide the rows differently");
}

static bool end_statement(Intake *intake)
{
    if (PQputCopyEnd(intake->target->connection, NULL) != 1)
        return session_refuse(intake->target, &intake->failure);
    return session_await(intake->target, &intake->rows, &intake->failure) ||
           (intake->leaves && session_failed_with(intake->target, SQLSTATE_CHECK_VIOLATION) &&
            give_up_leaves(intake));
}

static bool is_statement_full(const Intake *intake)
{
    return intake->statement_bytes >= STATEMENT_BYTES ||
           (intake->commits_in_steps && intake->statement_bytes >= STEP_BYTES &&
            g_get_monotonic_time() - intake->statement_began >=
                STEP_ROUND_TRIPS * intake->round_trip);
}

static bool renew_statement(Intake *intake)
{
    g_autofree char *step = sql_format(
        "SET LOCAL synchronous_commit = off; COMMIT; BEGIN; %s" USERS_PATH, intake->target->pins);
    return end_statement(intake) && begin_statement(intake, intake->commits_in_steps ? step : "");
}

static bool unlock(Intake *intake, GError **error)
{
    const bool is_fine = !intake->failure;
    if (!is_fine)
        g_propagate_error(error, g_error_copy(intake->failure));
    g_mutex_unlock(&intake->lock);
    return is_fine;
}

static bool open_patch(Intake *intake)
{
    intake->statement = sql_format("COPY %s FROM STDIN (%s)", intake->patch,
                                   recipe_sql(intake->recipe, PART_COPY_OPTIONS));
    return session_await(intake->target, NULL, &intake->failure) && begin_statement(intake, "");
}

static bool open_leaf(Intake *intake, int64_t leaf)
{
    const char *table = field_text(intake->leaves, text_number(leaf).text);
    if (!table)
        return give_up_leaves(intake);
    intake->leaf = leaf;
    g_free(intake->statement);
    intake->statement = sql_format("COPY %s (%s) FROM STDIN (%s, FREEZE)", table,
                                   recipe_sql(intake->recipe, PART_COLUMNS),
                                   recipe_sql(intake->recipe, PART_COPY_OPTIONS));
    return begin_statement(intake, "");
}

static bool open_table(Intake *intake, bool is_large, int64_t leaf)
{
    Delivery *delivery = intake->delivery;
    if (delivery && delivery->group.is_direct &&
        !delivery_open(delivery, is_large, &intake->failure))
        return false;
    intake->is_pressing = delivery && delivery_may_give_up(delivery);
    // Frozen rows show in older snapshots too, and are not written again by the first reader.
    const bool freezes = delivery && delivery_may_freeze(delivery, intake->arrival);
    if (freezes && leaf != 0) {
        intake->leaves = group_leaves(&delivery->group, intake->arrival);
        return open_leaf(intake, leaf);
    }
    intake->statement =
        sql_format("COPY %s FROM STDIN (%s%s)",
                   recipe_sql(intake->recipe, delivery ? PART_INTO_TARGET : PART_INTO_STAGE),
                   recipe_sql(intake->recipe, PART_COPY_OPTIONS),
                   freezes && !intake->recipe->is_partitioned ? ", FREEZE" : "");
    return begin_statement(intake, delivery ? "" : "BEGIN;" USERS_PATH);
}

static bool ensure_open(Intake *intake, bool is_large, int64_t leaf)
{
    if (intake->failure || intake->statement)
        return !intake->failure;
    return intake->patch ? open_patch(intake) : open_table(intake, is_large, leaf);
}

static bool ensure_room(Intake *intake, int64_t leaf)
{
    if (intake->leaves && leaf != intake->leaf)
        return end_statement(intake) && open_leaf(intake, leaf);
    return !is_statement_full(intake) || renew_statement(intake);
}

bool intake_put(Intake *intake, const char *rows, size_t length, bool is_large, int64_t leaf,
                GError **error)
{
    g_mutex_lock(&intake->lock);
    if (ensure_open(intake, is_large, leaf) && ensure_room(intake, leaf))
        send_bytes(intake, rows, length);
    return unlock(intake, error);
}

bool intake_close(Intake *intake, int64_t rows, GError **error)
{
    g_mutex_lock(&intake->lock);
    if (ensure_open(intake, false, 0) && end_statement(intake) && intake->rows != rows)
        error_set(&intake->failure, EIO, "the source gave %s rows, but the target took %s",
                  text_number(rows).text, text_number(intake->rows).text);
    return unlock(intake, error);
}
