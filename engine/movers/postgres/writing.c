// The SQL that writes one table's patch, as parts of a statement that may write others too.
#include "engine/movers/postgres/writing.h"

#include "engine/base/text.h"

// The parts of a statement run in no set order, unless one reads another to its end.
#define AFTER(part) "(SELECT pg_catalog.count(*) FROM " part "_%s) >= 0"

typedef struct {
    const Arrival *arrival;
    const Recipe *recipe;
    const char *place;
    const char *table; // with ONLY
    const char *stage;
    const char *differs; // it waits for the deletion too
} Writing;

static void append_deletion(GString *out, const Arrival *arrival, const char *place)
{
    sql_append(sql_separate(out, ","), "deleted_%s AS (DELETE FROM %s%s t WHERE %s", place,
               arrival_only(arrival), recipe_sql(arrival->recipe, PART_TARGET),
               arrival->patch.surplus);
    if (arrival->patch.spares_staged)
        sql_append(out, " AND NOT EXISTS (SELECT FROM %s s WHERE %s)", arrival->patch.stage,
                   recipe_sql(arrival->recipe, PART_MATCH));
    g_string_append(out, " RETURNING 1)");
}

static void append_update(GString *out, const Writing *writing)
{
    const Recipe *recipe = writing->recipe;
    const char *same = recipe_sql(recipe, PART_SAME);
    const char *match = recipe_sql(recipe, PART_MATCH);
    if (recipe_has(recipe, PART_SET))
        sql_append(out,
                   "changed_%s AS (UPDATE %s t SET %s FROM %s s WHERE %s AND %s"
                   " RETURNING %s AS dmfs_is_done),",
                   writing->place, writing->table, recipe_sql(recipe, PART_SET), writing->stage,
                   match, writing->differs, same);
    else
        sql_append(out,
                   "changed_%s AS (SELECT false AS dmfs_is_done FROM %s t, %s s WHERE %s AND %s),",
                   writing->place, writing->table, writing->stage, match, writing->differs);
}

// A merge leaves the target's own columns as they are.
static void append_renewal(GString *out, const Writing *writing)
{
    const Recipe *recipe = writing->recipe;
    g_autoptr(GString) columns = g_string_new(recipe_sql(recipe, PART_COLUMNS));
    g_autoptr(GString) own = g_string_new(NULL);
    if (!writing->arrival->task.is_sync && recipe_has(recipe, PART_OWN_COLUMNS))
        sql_append(own, ",%s", recipe_sql(recipe, PART_OWN_COLUMNS));
    g_string_append(columns, own->str);
    sql_append(out,
               "changed_%s AS (DELETE FROM %s t USING %s s WHERE %s AND %s"
               " RETURNING true AS dmfs_is_done, s.*%s),"
               "renewed_%s AS (INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT "
               "%s FROM changed_%s"
               " WHERE " AFTER("changed") "),",
               writing->place, writing->table, writing->stage, recipe_sql(recipe, PART_MATCH),
               writing->differs, own->str, writing->place, recipe_sql(recipe, PART_TARGET),
               columns->str, columns->str, writing->place, writing->place);
}

static void append_addition(GString *out, const Writing *writing, bool deletes)
{
    sql_append(out,
               "added_%s AS (INSERT INTO %s OVERRIDING SYSTEM VALUE SELECT %s FROM %s s"
               " WHERE NOT EXISTS (SELECT FROM %s t WHERE %s)"
               " AND " AFTER("changed"),
               writing->place, recipe_sql(writing->recipe, PART_INTO_TARGET),
               recipe_sql(writing->recipe, PART_COLUMNS), writing->stage, writing->table,
               recipe_sql(writing->recipe, PART_MATCH), writing->place);
    // Without a key the update is planned away, and waits for nothing.
    if (deletes)
        sql_append(out, " AND " AFTER("deleted"), writing->place);
    g_string_append(out, " RETURNING 1)");
}

void writing_append(PatchStatement *statement, const Group *group, guint place, bool deletes)
{
    const Arrival *arrival = group_arrival(group, place);
    const Recipe *recipe = arrival->recipe;
    const ShortText n = text_number(place);
    g_autofree char *table =
        sql_format("%s%s", arrival_only(arrival), recipe_sql(recipe, PART_TARGET));
    // Nothing tells whether the target's own columns still have their defaults.
    const bool always_differs = arrival->task.is_sync && recipe_has(recipe, PART_OWN_COLUMNS);
    g_autoptr(GString) differs = g_string_new(NULL);
    sql_append(differs, "NOT %s", always_differs ? "false" : recipe_sql(recipe, PART_SAME));
    deletes = deletes && arrival->patch.surplus;
    if (deletes) {
        append_deletion(statement->parts, arrival, n.text);
        sql_append(differs, " AND " AFTER("deleted"), n.text);
    }
    const Writing writing = {arrival, recipe, n.text, table, arrival->patch.stage, differs->str};
    (group->is_forced ? append_renewal : append_update)(sql_separate(statement->parts, ","),
                                                        &writing);
    append_addition(statement->parts, &writing, deletes);
    sql_append(sql_separate(statement->counts, ","),
               deletes ? "(%s, (SELECT pg_catalog.count(*) FROM deleted_%s)," : "(%s, 0,", n.text,
               n.text);
    sql_append(statement->counts,
               " (SELECT pg_catalog.count(*) FROM changed_%s),"
               " (SELECT pg_catalog.count(*) FROM changed_%s WHERE NOT dmfs_is_done),"
               " (SELECT pg_catalog.count(*) FROM added_%s),"
               " (SELECT reltuples::pg_catalog.int8 FROM pg_catalog.pg_class"
               "  WHERE oid = %L::pg_catalog.regclass))",
               n.text, n.text, n.text, recipe_sql(recipe, PART_TARGET));
}

void writing_append_deletion(PatchStatement *statement, const Group *group, guint place)
{
    const Arrival *arrival = group_arrival(group, place);
    const ShortText n = text_number(place);
    append_deletion(statement->parts, arrival, n.text);
    sql_append(sql_separate(statement->counts, ","),
               "(%s, (SELECT pg_catalog.count(*) FROM deleted_%s), 0, 0, 0, 0)", n.text, n.text);
}
