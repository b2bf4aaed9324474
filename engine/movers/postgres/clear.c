// Removes the old rows of the tables that are replaced, by TRUNCATE or by DELETE.
//
// TRUNCATE is quick, but two kinds of reader suffer from it. A subscriber may not get it, or may be
// unable to follow it. And a transaction with an older snapshot sees the table empty, unless the
// new rows come by COPY FREEZE. Such a snapshot can be taken up to the moment of the commit, so it
// is of no use to look for one.
#include "engine/movers/postgres/clear.h"

#include "engine/base/text.h"
#include "engine/movers/postgres/leaves.h"

enum {
    FACT_PLACE,
    FACT_BYTES, // of its largest partition
    FACT_MAY_DELETE,
    FACT_IS_PUBLISHED,
    FACT_SENDS_DELETE,
    FACT_HIDES_TRUNCATE,
    FACT_HIDES_DELETE,
    FACT_HAS_IDENTITY,
};

// A publication that names a partition's root does not send the TRUNCATE of that partition alone.
// A key that has not been lifted looks for each deleted row in the other table, which takes for
// ever without an index.
// clang-format off
static const char FACTS[] =
    ", sent AS ("
    "  SELECT to_regclass(format('%I.%I', schemaname, tablename))::oid AS oid,"
    "    bool_or(pubdelete) AS deletes, bool_or(pubdelete AND NOT pubtruncate) AS hides,"
    "    bool_or(pubtruncate AND NOT pubdelete) AS keeps"
    "  FROM pg_publication_tables JOIN pg_publication USING (pubname) GROUP BY 1"
    "), seen AS ("
    "  SELECT place, deletes, hides, keeps FROM tree JOIN sent USING (oid)"
    "  UNION ALL SELECT place, deletes, deletes, false FROM ("
    "    SELECT place, oid AS own, pg_partition_ancestors(oid)::oid AS oid FROM member"
    "  ) above JOIN sent USING (oid) WHERE oid <> own"
    "), slow AS ("
    "  SELECT confrelid FROM pg_constraint WHERE CASE WHEN contype = 'f'"
    "    AND confrelid IN (SELECT oid FROM tree WHERE is_replaced)"
    "    THEN pg_relation_size(conrelid) > 1 << 20 END AND NOT EXISTS ("
    "    SELECT FROM pg_index WHERE indrelid = conrelid AND indkey[0] = ANY (conkey) AND indisvalid)"
    ") SELECT place, bytes, may_delete, deletes IS NOT NULL, deletes, hides, keeps,"
    "  has_identity FROM ("
    "  SELECT place, max(pg_relation_size(oid)) AS bytes,"
    "    bool_and((has_table_privilege(oid, 'DELETE') AND NOT row_security_active(oid)"
    "              OR oid NOT IN (SELECT oid FROM member)) AND oid NOT IN (TABLE slow)"
    "      AND (pg_has_role(relowner, 'USAGE') OR oid NOT IN (" HOOKED_ON_DELETE "))) AS may_delete,"
    "    bool_and(relkind = 'p' OR relreplident = 'f' OR EXISTS ("
    "      SELECT FROM pg_index WHERE indrelid = oid AND indimmediate"
    "      AND (indisreplident OR indisprimary AND relreplident = 'd'))) AS has_identity"
    "  FROM tree JOIN pg_class USING (oid) GROUP BY place"
    ") own LEFT JOIN ("
    "  SELECT place, bool_or(deletes) AS deletes, bool_or(hides) AS hides,"
    "    bool_or(keeps) AS keeps FROM seen GROUP BY place"
    ") seen USING (place)";
// clang-format on

static Arrival *replaced_at(const Group *group, const PGresult *facts, int row)
{
    Arrival *arrival = group_arrival(group, result_number(facts, row, FACT_PLACE));
    return arrival->task.mode == TASK_REPLACE ? arrival : NULL;
}

static bool can_delete(const PGresult *facts, int row)
{
    return result_flag(facts, row, FACT_MAY_DELETE) &&
           !result_flag(facts, row, FACT_HIDES_DELETE) &&
           (!result_flag(facts, row, FACT_SENDS_DELETE) ||
            result_flag(facts, row, FACT_HAS_IDENTITY));
}

static bool would_seem_empty(const Group *group, const PGresult *facts, int row)
{
    return !group_can_freeze(group, replaced_at(group, facts, row)) &&
           result_number(facts, row, FACT_BYTES) > 0;
}

static bool refuse_hidden_truncate(const Arrival *arrival, GError **error)
{
    return REFUSE(
        error, ERROR_FINAL_FOR_TASK,
        "target: the subscribers of %s would not get its TRUNCATE, and would keep its old "
        "rows; DELETE needs ownership of the table and a REPLICA IDENTITY",
        recipe_sql(arrival->recipe, PART_TARGET));
}

// Some table of these cannot be deleted from.
static bool refuse_truncate(const Group *group, const PGresult *facts, int row, GError **error)
{
    for (int other = 0; other < PQntuples(facts) && can_delete(facts, row); other++)
        row = replaced_at(group, facts, other) ? other : row;
    return REFUSE(
        error, ERROR_FINAL_FOR_TASK,
        "target: the old rows of %s must go by DELETE, as after TRUNCATE a REPEATABLE READ "
        "transaction would see an empty table; %s",
        recipe_sql(replaced_at(group, facts, row)->recipe, PART_TARGET),
        result_flag(facts, row, FACT_MAY_DELETE)
            ? "it needs a REPLICA IDENTITY, and publications that send DELETE"
            : "the role needs DELETE on it, and must own it if it has DELETE triggers or a "
              "large table refers to it without an index");
}

bool clear_choose(const Group *group, bool is_bound, bool has_outsiders, GError **error)
{
    g_autoptr(PGresult) facts = leaves_pair(group, error) ? group_query(group, FACTS, error) : NULL;
    bool has_subscribers = false;
    bool deletes_all = false;
    bool cannot_freeze = false;
    bool can_delete_all = true;
    bool are_all_tiny = !group->is_direct;
    for (int row = 0; row < PQntuples(facts); row++) {
        Arrival *arrival = group_arrival(group, result_number(facts, row, FACT_PLACE));
        arrival->has_subscribers = result_flag(facts, row, FACT_IS_PUBLISHED);
        if (!replaced_at(group, facts, row))
            continue;
        const bool hides_truncate = result_flag(facts, row, FACT_HIDES_TRUNCATE);
        if (hides_truncate && (is_bound || !can_delete(facts, row)))
            return refuse_hidden_truncate(arrival, error);
        has_subscribers |= arrival->has_subscribers;
        // A subscriber has the outsider's key too, and nobody lifts it there.
        deletes_all |= hides_truncate || (arrival->has_subscribers && has_outsiders);
        cannot_freeze |= would_seem_empty(group, facts, row);
        can_delete_all &= can_delete(facts, row);
        are_all_tiny &= !arrival->is_large;
    }
    // A table cannot be truncated without those that refer to it, here or on a subscriber.
    const bool go_one_way = is_bound || has_subscribers;
    deletes_all |= go_one_way && cannot_freeze && can_delete_all;
    for (int row = 0; row < PQntuples(facts); row++) {
        Arrival *arrival = replaced_at(group, facts, row);
        if (!arrival)
            continue;
        const bool needs_delete = would_seem_empty(group, facts, row);
        const bool is_quicker =
            are_all_tiny && result_number(facts, row, FACT_BYTES) <= DELETED_BYTES;
        arrival->is_deleted = can_delete(facts, row) && (!is_bound || can_delete_all) &&
                              (deletes_all || (!go_one_way && (is_quicker || needs_delete)));
        if (needs_delete && !arrival->is_deleted)
            return refuse_truncate(group, facts, row, error);
    }
    return facts != NULL;
}

// Only a superuser may turn off a key's triggers, and only an exclusive lock a rule or a check.
// clang-format off
static const char BARS_TO_READERS[] =
    "SELECT FROM tree JOIN pg_class USING (oid) WHERE NOT pg_has_role(relowner, 'USAGE')"
    "  OR NOT has_table_privilege(oid, 'DELETE') OR relhasrules OR EXISTS (TABLE pg_publication) "
    "UNION ALL SELECT FROM pg_constraint"
    "  WHERE NOT convalidated AND conrelid IN (SELECT oid FROM tree) "
    "UNION ALL SELECT FROM pg_constraint WHERE contype = 'f'"
    "  AND " SQL_FAMILY("confrelid") " IN (SELECT " SQL_FAMILY("oid") " FROM member)"
    "  AND (current_setting('is_superuser') = 'off' OR EXISTS ("
    "    SELECT FROM pg_operator o WHERE o.oid = ANY (conpfeqop) AND oprname <> '='))";
// clang-format on

bool clear_can_admit_readers(const Group *group, bool *can_admit, GError **error)
{
    // Even a look at the partitions locks them, so it is undone.
    if (!session_run(group->target, error, "SAVEPOINT look"))
        return false;
    g_autoptr(PGresult) bars = group_query(group, BARS_TO_READERS, error);
    *can_admit = bars && PQntuples(bars) == 0;
    return bars && session_run(group->target, error, "ROLLBACK TO look; RELEASE look");
}

// Keys that stay are checked at the end of a statement, so then there is one for all the tables.
void clear_append(const Group *group, bool is_bound, GString *script)
{
    g_autoptr(GString) truncated = g_string_new(NULL);
    g_autoptr(GString) deletes = g_string_new(NULL);
    for (guint i = 0; i < group->arrivals->len; i++) {
        const Arrival *arrival = group_arrival(group, i);
        const char *table = recipe_sql(arrival->recipe, PART_TARGET);
        if (arrival->is_deleted && is_bound) {
            sql_append(sql_separate(deletes, ","), "delete_%s AS (DELETE FROM %s%s)",
                       text_number(i).text, arrival_only(arrival), table);
        } else if (arrival->is_deleted) {
            group_append_mark(group, i, deletes);
            sql_append(deletes, "DELETE FROM %s%s;", arrival_only(arrival), table);
        } else if (arrival->task.mode == TASK_REPLACE && !arrival->recipe->creates_table) {
            sql_append(sql_separate(truncated, ","), "%s%s", arrival_only(arrival), table);
        }
    }
    if (truncated->len > 0) {
        group_append_mark(group, -1, script);
        sql_append(script, "TRUNCATE %s;", truncated->str);
    }
    sql_append(script, is_bound && deletes->len > 0 ? "WITH %s SELECT;" : "%s", deletes->str);
}
