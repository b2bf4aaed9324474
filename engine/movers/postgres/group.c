// Tables that one transaction on the target publishes together. Often that is only one.
#include "engine/movers/postgres/group.h"

#include "engine/base/text.h"

int64_t arrival_written(const Arrival *arrival)
{
    return arrival_is_patched(arrival) || arrival->is_kept ? arrival->patch.written
                                                           : arrival->sent.rows;
}

const json_t *arrival_survey(const Arrival *arrival, Side side)
{
    return json_object_get(json_object_get(arrival->plan, "surveys"), side_name(side));
}

const json_t *group_leaves(const Group *group, const Arrival *arrival)
{
    return json_object_get(group->leaves, recipe_sql(arrival->recipe, PART_TARGET));
}

bool group_can_freeze(const Group *group, const Arrival *arrival)
{
    return (group->is_direct || arrival->recipe->is_fetched) &&
           (!arrival->recipe->is_partitioned || group_leaves(group, arrival));
}

const char *arrival_only(const Arrival *arrival)
{
    return arrival->recipe->is_partitioned ? "" : "ONLY ";
}

void group_append_mark(const Group *group, int64_t place, GString *script)
{
    if (group->arrivals->len > 1)
        sql_append(script, "SELECT %s AS mark;", text_number(place).text);
}

void group_append_part(const Group *group, RecipePart part, GString *script)
{
    for (guint i = 0; i < group->arrivals->len; i++) {
        const Recipe *recipe = group_arrival(group, i)->recipe;
        if (recipe_has(recipe, part)) {
            group_append_mark(group, i, script);
            g_string_append(script, recipe_sql(recipe, part));
        }
    }
}

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

#define TRAITS                                                                                     \
    "is_replaced, starts_empty, is_large, has_subscribers, is_deleted, is_patched, is_forced,"     \
    " takes_any_row"

PGresult *group_query(const Group *group, const char *query, GError **error)
{
    g_autoptr(GString) members =
        g_string_new("(0, NULL::regclass, false, false, false, false, false, false, false, false)");
    for (guint i = 0; i < group->arrivals->len; i++) {
        const Arrival *arrival = group_arrival(group, i);
        const bool starts_empty = !assignment_keeps_rows(&arrival->task);
        const bool is_forced = group->is_forced && arrival_is_patched(arrival);
        if (!arrival->recipe->creates_table)
            sql_append(
                members, ",(%s,%L,%s,%s,%s,%s,%s,%s,%s,%s)", text_number(i).text,
                recipe_sql(arrival->recipe, PART_TARGET), truth(arrival->task.mode == TASK_REPLACE),
                truth(starts_empty), truth(arrival->is_large), truth(arrival->has_subscribers),
                truth(arrival->is_deleted), truth(arrival_is_patched(arrival)), truth(is_forced),
                truth(starts_empty || (is_forced && arrival->task.is_sync)));
    }
    // The catalog's statistics are often stale, and a plan of nested loops would be quadratic.
    return session_query(
        group->target, error,
        "SET LOCAL enable_nestloop = %s; WITH RECURSIVE member AS ("
        "  SELECT place, oid::oid, " TRAITS "  FROM (VALUES %s) v(place, oid, " TRAITS
        ") WHERE oid IS NOT NULL"
        "), tree AS ("
        "  TABLE member UNION SELECT place, (pg_partition_tree(oid)).relid, " TRAITS " FROM member"
        ") %s; SET LOCAL enable_nestloop TO DEFAULT",
        truth(group->arrivals->len == 1), members->str, query);
}
