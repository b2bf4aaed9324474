// Takes off the target's tables what is in the way of new rows, or slows them, and puts it back.
#include "engine/movers/postgres/lift.h"

// Each query gives its rows in the order in which things are put back.
enum {
    COLUMN_PLACE, // of the table that is to blame if it fails
    COLUMN_OFF,
    COLUMN_BACK,
    COLUMN_TABLES, // from here on, pairs: a table to lock, and whether it is partitioned
};

// clang-format off
#define OF_CLASS(what, table) "(SELECT " what " FROM pg_class own WHERE own.oid = " table ")"
#define OWNS(table) OF_CLASS("pg_has_role(relowner, 'USAGE')", table)
#define ONLY(table) OF_CLASS("CASE relkind WHEN 'r' THEN 'ONLY ' END", table)
#define TO_LOCK(table) \
    OF_CLASS("format('\"%s\".\"%s\"', replace((SELECT nspname FROM pg_namespace s" \
             " WHERE s.oid = relnamespace), '\"', '\"\"'), replace(relname, '\"', '\"\"'))", table) \
    "," OF_CLASS("relkind = 'p'", table)
#define CONSTRAINT_COMMENT \
    "format('COMMENT ON CONSTRAINT %I ON %s IS ', conname, conrelid::regclass)" \
    " || quote_literal(obj_description(k.oid, 'pg_constraint')) || ';'"

// A key must go if it would stand in the way of TRUNCATE. One from a table that starts out empty
// goes if it may, as checking all rows at once is much quicker than one by one. But that locks the
// other table, so a key to a table outside the group goes only if the new rows may break it.
// A patch that is forced lifts the keys that would act on other rows, or that rows need not keep.
static const char KEYS[] =
    ", family AS (SELECT " SQL_FAMILY("oid") " AS root, min(place) AS place,"
    "               bool_or(is_replaced) AS is_replaced, bool_or(is_forced) AS is_forced"
    "  FROM member GROUP BY 1) "
    "SELECT coalesce(child.place, parent.place),"
    "  format('ALTER TABLE %s DROP CONSTRAINT %I;', conrelid::regclass, conname),"
    "  format('ALTER TABLE %s ADD CONSTRAINT %I %s;%s', conrelid::regclass, conname,"
    "         pg_get_constraintdef(k.oid), " CONSTRAINT_COMMENT "),"
    "  " TO_LOCK("conrelid") ", " TO_LOCK("confrelid") " "
    "FROM pg_constraint k LEFT JOIN member child ON child.oid = conrelid "
    "LEFT JOIN family parent ON root = " SQL_FAMILY("confrelid") " "
    "WHERE contype = 'f' AND conparentid = 0 AND ("
    "  parent.is_replaced AND child.is_replaced IS NOT TRUE"
    "  OR (child.starts_empty AND root IS NOT NULL OR child.takes_any_row AND NOT convalidated"
    "      OR parent.is_forced AND (concat(confupdtype, confdeltype) <> 'aa' OR NOT convalidated))"
    "    AND " OWNS("conrelid") " AND " OWNS("confrelid") ") ORDER BY k.oid";

// Dropping a key locks out readers, and turning off its triggers does not. The rows are then checked
// as the server would check them for a new key.
static const char KEY_TRIGGERS[] =
    ", family AS (SELECT " SQL_FAMILY("oid") " AS root, min(place) AS place FROM member GROUP BY 1) "
    "SELECT place, off, concat(back, CASE WHEN conparentid = 0 AND convalidated THEN format("
    "    'SELECT %L AS refusal FROM %s%s c WHERE pg_catalog.num_nulls(%s) < %s'"
    "    || ' AND NOT EXISTS (SELECT FROM %s%s p WHERE %s) LIMIT 1;',"
    "    format('the new rows would violate foreign key constraint \"%s\" of %s', conname,"
    "           conrelid::regclass),"
    "    " ONLY("conrelid") ", conrelid::regclass, fields,"
    "    CASE confmatchtype WHEN 'f' THEN cardinality(conkey) ELSE 1 END,"
    "    " ONLY("confrelid") ", confrelid::regclass, matches) END),"
    "  " TO_LOCK("conrelid") ", " TO_LOCK("confrelid") " "
    "FROM pg_constraint k JOIN family ON root = " SQL_FAMILY("confrelid") ", LATERAL ("
    "  SELECT string_agg(format('ALTER TABLE ONLY %s DISABLE TRIGGER %I;', tgrelid::regclass, tgname), ''),"
    "    string_agg(format('ALTER TABLE ONLY %s ENABLE %s TRIGGER %I;', tgrelid::regclass,"
    "                      CASE tgenabled WHEN 'A' THEN 'ALWAYS' END, tgname), '')"
    "  FROM pg_trigger WHERE tgconstraint = k.oid AND tgenabled IN ('O', 'A')"
    ") triggers(off, back), LATERAL ("
    "  SELECT string_agg(format('c.%I', c.attname), ','),"
    "    string_agg(format('p.%I OPERATOR(%s.%s) c.%I', p.attname, oprnamespace::regnamespace, oprname,"
    "                      c.attname), ' AND ')"
    "  FROM unnest(conkey, confkey, conpfeqop) pair(own, other, equal) JOIN pg_operator o ON o.oid = equal"
    "  JOIN pg_attribute c ON c.attrelid = conrelid AND c.attnum = own"
    "  JOIN pg_attribute p ON p.attrelid = confrelid AND p.attnum = other"
    ") pairs(fields, matches) WHERE contype = 'f'";

// An inherited check can only be dropped where it comes from. It then goes from all the children,
// and in some of them it may be valid.
static const char CHECKS[] =
    ", kin(place, oid, relation, name) AS ("
    "  SELECT place, k.oid, conrelid, conname FROM tree JOIN pg_constraint k ON conrelid = tree.oid"
    "  WHERE takes_any_row AND contype IN ('c', 'n') AND NOT convalidated"
    "  UNION SELECT place, k.oid, conrelid, conname FROM kin JOIN ("
    "    SELECT inhrelid, inhparent FROM pg_inherits"
    "    UNION ALL SELECT inhparent, inhrelid FROM pg_inherits) link(one, other) ON one = relation"
    "  JOIN pg_constraint k ON conrelid = other AND conname = name"
    ") SELECT place,"
    "  CASE WHEN is_added THEN"
    "    format('ALTER TABLE %s DROP CONSTRAINT %I;', conrelid::regclass, conname) END,"
    "  CASE WHEN is_added THEN format('ALTER TABLE %s ADD CONSTRAINT %I %s;', conrelid::regclass,"
    "                                 conname, pg_get_constraintdef(k.oid))"
    "    ELSE concat(CASE WHEN convalidated THEN format('ALTER TABLE %s VALIDATE CONSTRAINT %I;',"
    "                  conrelid::regclass, conname) END, " CONSTRAINT_COMMENT ") END,"
    "  " TO_LOCK("conrelid") " "
    "FROM (SELECT oid, min(place) AS place, unnest('{t,f}'::bool[]) AS is_added FROM kin GROUP BY oid"
    ") kin JOIN pg_constraint k USING (oid) "
    "WHERE (conislocal OR NOT is_added) AND " OWNS("conrelid") " "
    "ORDER BY is_added DESC, coninhcount DESC, conrelid DESC";

// In tgtype, 8 is DELETE and 16 is UPDATE. In ev_type, they are 4 and 2.
static const char HOOKS[] =
    "SELECT place, format('ALTER TABLE ONLY %s DISABLE %s %I;', tree.oid::regclass, kind, name),"
    "  format('ALTER TABLE ONLY %s ENABLE %s %s %I;', tree.oid::regclass,"
    "         CASE state WHEN 'A' THEN 'ALWAYS' END, kind, name) "
    "FROM tree JOIN ("
    "  SELECT tgrelid, 'TRIGGER', tgname, tgenabled, tgtype & 8 <> 0 FROM pg_trigger"
    "  WHERE tgtype & 24 <> 0 AND tgconstrindid = 0"
    "  UNION ALL SELECT ev_class, 'RULE', rulename, ev_enabled, ev_type = '4' FROM pg_rewrite"
    "  WHERE ev_type IN ('2', '4')"
    ") hook(oid, kind, name, state, is_on_delete) USING (oid) "
    "WHERE (is_deleted AND is_on_delete OR is_patched) AND state IN ('O', 'A')";

// An index goes with those of its partitions. It stays if it could not be made again exactly as it
// is, if something depends on it, or if subscribers find rows by it.
static const char INDEXES[] =
    ", top AS ("
    "  SELECT place, has_subscribers, indexrelid AS top, indrelid AS owner"
    "  FROM tree JOIN pg_index ON indrelid = tree.oid JOIN pg_class i ON i.oid = indexrelid"
    "  WHERE is_large AND starts_empty AND NOT relispartition"
    "), part AS ("
    "  SELECT *, top AS index, NULL::oid AS parent, 0 AS level FROM top"
    "  UNION ALL SELECT top.*, relid, parentrelid, level FROM top, pg_partition_tree(top)"
    "  WHERE level > 0"
    ") SELECT place,"
    "  max(CASE WHEN level > 0 THEN NULL WHEN conname IS NULL"
    "    THEN format('DROP INDEX %s;', index::regclass)"
    "    ELSE format('ALTER TABLE %s DROP CONSTRAINT %I;', indrelid::regclass, conname) END),"
    "  concat(string_agg(format('SET LOCAL default_tablespace = %L;%s;', coalesce(spcname, ''),"
    "      CASE WHEN conname IS NULL THEN pg_get_indexdef(index)"
    "        ELSE format('ALTER TABLE ONLY %s ADD CONSTRAINT %I %s', indrelid::regclass, conname,"
    "                    pg_get_constraintdef(k.oid)) END), '' ORDER BY level, index),"
    "    'SET LOCAL default_tablespace TO DEFAULT;',"
    "    string_agg('ALTER INDEX ' || parent::regclass || ' ATTACH PARTITION ' || index::regclass"
    "               || ';', '' ORDER BY level DESC),"
    "    string_agg(concat("
    "      CASE WHEN indisclustered THEN"
    "        format('ALTER TABLE %s CLUSTER ON %I;', indrelid::regclass, relname) END,"
    "      CASE WHEN indisreplident THEN format('ALTER TABLE ONLY %s REPLICA IDENTITY USING INDEX %I;',"
    "                                           indrelid::regclass, relname) END,"
    "      'COMMENT ON INDEX ' || index::regclass || ' IS '"
    "        || quote_literal(obj_description(index, 'pg_class')) || ';',"
    "      CASE WHEN conname IS NOT NULL THEN " CONSTRAINT_COMMENT " END), '')),"
    "  " TO_LOCK("owner") " "
    "FROM part JOIN pg_index ON indexrelid = index JOIN pg_class i ON i.oid = index "
    "LEFT JOIN pg_tablespace space ON space.oid = reltablespace "
    "LEFT JOIN pg_constraint k ON conindid = index AND contype IN ('p', 'u', 'x') "
    "GROUP BY place, top, owner HAVING count(conname) IN (0, count(*)) AND bool_and("
    "  indisvalid AND pg_has_role(relowner, 'USAGE') AND has_schema_privilege(relnamespace, 'CREATE')"
    "  AND (reltablespace = 0 OR has_tablespace_privilege(reltablespace, 'CREATE'))"
    "  AND (conname IS NULL OR reloptions IS NULL)"
    "  AND NOT (has_subscribers AND (indisprimary OR indisreplident))"
    "  AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = index AND attstattarget >= 0)"
    "  AND NOT EXISTS (SELECT FROM pg_depend"
    "    WHERE refclassid = i.tableoid AND refobjid = index AND deptype = 'n'"
    "      OR refclassid = 'pg_constraint'::regclass AND refobjid = k.oid AND deptype = 'n'"
    "      OR classid = i.tableoid AND objid = index AND deptype IN ('e', 'x'))"
    ") ORDER BY top";
// clang-format on

static const char *const QUERIES[LIFT_KINDS] = {
    [LIFT_KEYS] = KEYS,   [LIFT_KEY_TRIGGERS] = KEY_TRIGGERS, [LIFT_CHECKS] = CHECKS,
    [LIFT_HOOKS] = HOOKS, [LIFT_INDEXES] = INDEXES,
};

static void append_step(const Group *group, const PGresult *things, int row, int column,
                        GString *script)
{
    group_append_mark(group, result_number(things, row, COLUMN_PLACE), script);
    g_string_append(script, PQgetvalue(things, row, column));
}

bool lift(const Group *group, LiftKind kind, GString *restore, GError **error)
{
    g_autoptr(PGresult) things = group_query(group, QUERIES[kind], error);
    g_autoptr(GString) script = g_string_new(NULL);
    const int count = PQntuples(things);
    for (int row = 0; row < count; row++) {
        for (int column = COLUMN_TABLES; column < PQnfields(things); column += 2)
            locks_add(group->locks, result_text(things, row, column),
                      result_flag(things, row, column + 1),
                      group->admits_readers ? LOCK_OUT_WRITERS : LOCK_OUT_ALL);
        append_step(group, things, count - 1 - row, COLUMN_OFF, script);
        append_step(group, things, row, COLUMN_BACK, restore);
    }
    return things && locks_are_complete(group->locks, error) &&
           session_run(group->target, error, "%s", script->str);
}
