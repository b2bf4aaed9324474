// Writes staged rows into tables that keep their others, for merge and sync. Readers go on.
#include "engine/movers/postgres/patch.h"

#include "engine/base/text.h"
#include "engine/movers/common/reply.h"
#include "engine/movers/postgres/match.h"
#include "engine/movers/postgres/precedence.h"
#include "engine/movers/postgres/writing.h"

enum {
    STALE_STATISTICS = 10, // one row in so many is written, as for autovacuum
    // The time that the server takes for a statement grows with the square of its tables.
    TABLES_AT_ONCE = 10,
};

typedef struct {
    int64_t of[COUNT_COLUMNS];
} Counts;

typedef struct {
    Group *group;
    const char *inserts;
    GArray *ranks;
    guint at_once;  // so many tables share a statement
    Counts *counts; // by place
} Patching;

// The name of a foreign key that could change other rows, and how many rows this transaction has
// updated or deleted wherever that could be.
static const char CASCADES[] =
    ", acting AS (SELECT conrelid, conname FROM pg_constraint"
    "  WHERE confrelid IN (SELECT oid FROM tree WHERE is_patched)"
    "    AND concat(confupdtype, confdeltype) ~ '[cnd]'"
    ") SELECT (SELECT min(conname::text) FROM acting),"
    "  sum(pg_stat_get_xact_tuples_updated(oid) + pg_stat_get_xact_tuples_deleted(oid))"
    " FROM (SELECT oid FROM tree UNION SELECT conrelid FROM acting) touched";

static void append_checks(GString *script, const Arrival *arrival)
{
    const Recipe *recipe = arrival->recipe;
    const char *stage = arrival->patch.stage;
    const char *key = recipe_sql(recipe, PART_KEY);
    if (!*key)
        return;
    if (!arrival->patch.is_literal)
        sql_append(script, "ANALYZE %s (%s);", stage, key);
    if (!recipe->has_number_index)
        match_append_key_check(script, recipe, stage);
    // Only key_columns can name a key that the target does not keep unique.
    if (json_array_size(arrival->task.key_columns) > 0 && !arrival->task.is_sync)
        sql_append(script,
                   "SELECT pg_catalog.concat(%L, ' has the same key twice: (', %L, ')=', ROW(%s))"
                   " AS refusal FROM (SELECT t.* FROM %s s JOIN %s%s t ON %s) t GROUP BY %s"
                   " HAVING pg_catalog.count(*) > 1 LIMIT 1;",
                   recipe_sql(recipe, PART_TARGET), key, key, stage, arrival_only(arrival),
                   recipe_sql(recipe, PART_TARGET), recipe_sql(recipe, PART_MATCH), key);
}

// Always false.
static bool force(Group *group, const char *reason, GError **error)
{
    reply_log("rows are deleted and inserted again, as they could not be updated in place: %s",
              reason);
    group->is_forced = true;
    return REFUSE(error, ERROR_BUSY, "%s", reason);
}

static bool run_statement(const Patching *patching, PatchStatement statement, GError **error)
{
    g_autoptr(GString) parts = statement.parts;
    g_autoptr(GString) counts = statement.counts;
    if (counts->len == 0)
        return true;
    g_autoptr(PGresult) written =
        session_query(patching->group->target, error, "WITH %s VALUES %s", parts->str, counts->str);
    for (int row = 0; row < PQntuples(written); row++) {
        for (CountColumn column = COUNT_DELETED; column < COUNT_COLUMNS; column++)
            patching->counts[result_number(written, row, COUNT_PLACE)].of[column] +=
                result_number(written, row, (int)column);
    }
    return written != NULL;
}

static bool is_in_order(const Patching *patching)
{
    return patching->at_once < patching->ranks->len;
}

// Without a key, the new rows could not be told from the surplus by then.
static bool deletes_last(const Patching *patching, guint rank)
{
    const Precedence *table = &g_array_index(patching->ranks, Precedence, rank);
    const Arrival *arrival = group_arrival(patching->group, table->place);
    return is_in_order(patching) && table->is_referred_to && arrival->patch.surplus &&
           recipe_has(arrival->recipe, PART_KEY);
}

// Rows are added to a table before those that refer to them, and deleted after those.
static bool write_rows(const Patching *patching, GError **error)
{
    const Group *group = patching->group;
    const Precedence *ranks = &g_array_index(patching->ranks, Precedence, 0);
    const guint count = patching->ranks->len, step = patching->at_once;
    memset(patching->counts, 0, group->arrivals->len * sizeof *patching->counts);
    for (guint first = 0; first < count; first += step) {
        PatchStatement statement = {g_string_new(first + step >= count ? patching->inserts : ""),
                                    g_string_new(NULL)};
        for (guint i = first; i < MIN(first + step, count); i++)
            writing_append(&statement, group, ranks[i].place, !deletes_last(patching, i));
        if (!run_statement(patching, statement, error))
            return false;
    }
    for (guint end = count; end > 0; end -= MIN(step, end)) {
        PatchStatement statement = {g_string_new(NULL), g_string_new(NULL)};
        for (guint i = end - MIN(step, end); i < end; i++) {
            if (deletes_last(patching, i))
                writing_append_deletion(&statement, group, ranks[i].place);
        }
        if (!run_statement(patching, statement, error))
            return false;
    }
    return session_run(group->target, error,
                       "SET CONSTRAINTS ALL IMMEDIATE; SET LOCAL cpu_tuple_cost TO DEFAULT");
}

static bool take_counts(Arrival *arrival, const Counts *counts, GError **error)
{
    RowPatch *patch = &arrival->patch;
    const int64_t rows = patch->old_rows - counts->of[COUNT_DELETED] + counts->of[COUNT_ADDED];
    patch->written =
        counts->of[COUNT_DELETED] + counts->of[COUNT_CHANGED] + counts->of[COUNT_ADDED];
    patch->outdates_statistics =
        patch->written * STALE_STATISTICS > MAX(counts->of[COUNT_ANALYZED], 0);
    return !arrival->task.is_sync || rows == arrival->sent.rows ||
           REFUSE(error, EIO, "the source gave %s rows, but %s would have %s",
                  text_number(arrival->sent.rows).text, recipe_sql(arrival->recipe, PART_TARGET),
                  text_number(rows).text);
}

// Whether more rows were updated or deleted than the statements have named.
static bool find_cascade(const Patching *patching, const PGresult *before, bool *has_cascaded,
                         GError **error)
{
    if (PQgetisnull(before, 0, 0))
        return true;
    int64_t own = 0;
    for (guint i = 0; i < patching->group->arrivals->len; i++)
        own += patching->counts[i].of[COUNT_DELETED] + patching->counts[i].of[COUNT_CHANGED];
    g_autoptr(PGresult) after = group_query(patching->group, CASCADES, error);
    *has_cascaded = after && result_number(after, 0, 1) - result_number(before, 0, 1) != own;
    return after != NULL;
}

static bool refuse_cascade(Group *group, const PGresult *before, GError **error)
{
    if (!group->is_forced)
        return force(group, "a foreign key would cascade", error);
    return REFUSE(error, EPERM,
                  "target: a foreign key such as \"%s\" would cascade; to check it instead, the "
                  "role must own both its tables",
                  PQgetvalue(before, 0, 0));
}

static bool judge(const Patching *patching, GError **error)
{
    for (guint i = 0; i < patching->ranks->len; i++) {
        const guint place = g_array_index(patching->ranks, Precedence, i).place;
        if (patching->counts[place].of[COUNT_MISSED] > 0)
            return force(patching->group, "an identity column differs", error);
        if (!take_counts(group_arrival(patching->group, place), &patching->counts[place], error))
            return false;
    }
    return true;
}

// The savepoint stays open, as its transaction's number is remembered; see survey_own_transactions.
static bool apply(Patching *patching, GError **error)
{
    Group *group = patching->group;
    g_autoptr(PGresult) before = group_query(group, CASCADES, error);
    if (!before ||
        (is_in_order(patching) && !session_run(group->target, error, "SAVEPOINT in_order")))
        return false;
    g_autoptr(GError) failure = NULL;
    bool has_cascaded = false;
    const bool is_written =
        write_rows(patching, &failure) && find_cascade(patching, before, &has_cascaded, &failure);
    // Class 23 is a broken constraint.
    const bool is_broken = !is_written && g_str_has_prefix(group->target->sqlstate, "23");
    if ((is_broken || has_cascaded) && is_in_order(patching)) {
        patching->at_once = patching->ranks->len;
        return session_run(group->target, error, "ROLLBACK TO in_order") && apply(patching, error);
    }
    if (is_written)
        return has_cascaded ? refuse_cascade(group, before, error) : judge(patching, error);
    if (is_broken && !group->is_forced)
        return force(group, failure->message, error);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

bool patches_apply(Group *group, const char *inserts, GError **error)
{
    g_autoptr(GArray) ranks = precedences_list(group);
    g_autofree Counts *counts = g_new(Counts, group->arrivals->len);
    g_autoptr(GString) checks = g_string_new(USERS_PATH PREFER_INDEXES);
    for (guint i = 0; i < ranks->len; i++) {
        const guint place = g_array_index(ranks, Precedence, i).place;
        group_append_mark(group, place, checks);
        append_checks(checks, group_arrival(group, place));
    }
    return (ranks->len <= TABLES_AT_ONCE || precedences_sort(ranks, group, error)) &&
           session_run(group->target, error, "%s", checks->str) &&
           apply(&(Patching){group, inserts, ranks, TABLES_AT_ONCE, counts}, error);
}
