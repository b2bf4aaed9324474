// Checks that the tables which a stream has read are still what they were at the snapshot.
//
// A snapshot covers rows, but the server finds and decodes them by the catalog as it is now. A
// query of the catalog does see the snapshot. So the catalog's rows about everything that the
// stream has locked are taken as facts, and each must still hold outside the snapshot. Any
// difference counts, unless it is known to leave the old rows as they were.
#include "engine/movers/postgres/unchanged.h"

// Each query follows `read`, the relations in question, and gives such a relation, a fact, and
// whether that needs a second look. A row that nobody has updated or deleted has no xmax.
static const char OWN_FACTS[] =
    "SELECT oid, (to_jsonb(c) - '{relpages, reltuples, relallvisible, relallfrozen, relfrozenxid,"
    "    relminmxid, relacl, relowner, reloptions, relreplident, reltoastrelid, relnatts,"
    "    relchecks, relhasindex, relhasrules, relhastriggers, relhassubclass}'::text[])::text,"
    "  c.xmax <> 0 FROM read JOIN pg_class c USING (oid) "
    "UNION ALL SELECT read.oid, nspname, s.xmax <> 0 "
    "FROM read JOIN pg_class c USING (oid) JOIN pg_namespace s ON s.oid = relnamespace "
    "UNION ALL SELECT oid, (to_jsonb(a) - '{attstattarget, attacl, attoptions, attstorage,"
    "    attcompression, atthasdef, attidentity, atttypmod, attndims, %s}'::text[])::text,"
    "  a.xmax <> 0 FROM read JOIN pg_attribute a ON attrelid = oid AND attnum > 0 ";

// A row's xmin tells a change that was undone again, perhaps in the middle of the COPY.
static const char WIDER_FACTS[] =
    "UNION ALL SELECT oid, concat('child ', inhrelid, ' ', i.xmin), i.xmax <> 0 "
    "FROM read JOIN pg_class USING (oid) JOIN pg_inherits i ON inhparent = oid "
    "WHERE relkind = 'p' OR oid <> (TABLE own) "
    "UNION ALL SELECT oid, concat('parents ', ARRAY("
    "  SELECT inhparent FROM pg_inherits WHERE inhrelid = oid ORDER BY 1)), true "
    "FROM read JOIN pg_class USING (oid) WHERE NOT relispartition AND oid <> (TABLE own) "
    "UNION ALL SELECT read.oid, concat('query ', r.xmin), r.xmax <> 0 "
    "FROM read JOIN pg_rewrite r ON ev_class = read.oid AND ev_type = '1' "
    "UNION ALL SELECT read.oid, concat('virtual ', d.oid), d.xmax <> 0 "
    "FROM read JOIN pg_attrdef d ON adrelid = read.oid "
    "JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum AND attgenerated = 'v' "
    "UNION ALL SELECT used.oid, concat('label ', e.oid, ' ', e.xmin), e.xmax <> 0 "
    "FROM used JOIN pg_enum e ON enumtypid = type "
    "UNION ALL SELECT used.oid, concat('fields ', type, ' ', relnatts), c.xmax <> 0 "
    "FROM used JOIN pg_type t ON t.oid = type JOIN pg_class c ON c.oid = typrelid "
    "UNION ALL SELECT used.oid, concat('field ', (type, attnum, attname, atttypid)), a.xmax <> 0 "
    "FROM used JOIN pg_type t ON t.oid = type JOIN pg_attribute a ON attrelid = typrelid ";

// The types that users have made, however deep they lie in a column's.
static const char USED_TYPES[] =
    ", used(oid, type) AS ("
    "  SELECT min(oid), atttypid FROM read JOIN pg_attribute ON attrelid = oid"
    "  WHERE atttypid >= 16384 GROUP BY atttypid"
    "  UNION SELECT used.oid, part FROM used JOIN pg_type t ON t.oid = type, LATERAL ("
    "    SELECT refobjid FROM pg_depend"
    "    WHERE classid = t.tableoid AND objid = type AND refclassid = classid"
    "    UNION ALL SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid"
    "  ) parts(part) WHERE part >= 16384)";

// Partitions, the tables under a view, and those that a condition or its functions have read.
static const char LOCKED[] =
    "SELECT DISTINCT relation FROM pg_locks WHERE pid = pg_backend_pid() AND relation >= 16384"
    " AND (pg_identify_object('pg_class'::regclass, relation, 0)).type"
    "   IN ('table', 'foreign table', 'view', 'materialized view')";

// A relation that the snapshot lacks gives a fact that never holds. But partitions come all the
// time. A new one does no harm if it shows no rows, and has not taken over from a default partition
// that the stream then skipped.
static const char NEW_RELATIONS[] =
    "UNION ALL SELECT oid, 'new', true FROM read WHERE CASE"
    "  WHEN oid IN (SELECT c.oid FROM pg_class c WHERE c.oid = read.oid) THEN false"
    "  WHEN oid = (TABLE own) OR coalesce(pg_partition_root(oid), oid) = oid OR EXISTS ("
    "    SELECT FROM pg_partition_ancestors(oid) JOIN pg_partitioned_table ON partrelid = relid"
    "    WHERE partdefid <> 0 AND partdefid NOT IN (TABLE read)) THEN true"
    "  WHEN pg_relation_size(oid) = 0 THEN false"
    "  WHEN NOT has_table_privilege(oid, 'SELECT') THEN true"
    "  ELSE query_to_xml(format('SELECT FROM %s LIMIT 1', oid::regclass), false, true, '')::text"
    "    <> '' END";

static const char NEW_TABLE[] = "UNION ALL SELECT oid, 'new', true FROM read LEFT JOIN pg_class "
                                "USING (oid) WHERE relname IS NULL";

// They are all alike, so the first stands for them.
static void append_facts(GString *out, const Recipe *const *recipes, guint count, const char *read,
                         const char *more)
{
    const Recipe *recipe = recipes[0];
    // The catalog's statistics are often stale, and then only its indexes keep this linear.
    g_string_append(out, "SET LOCAL enable_seqscan = off; WITH RECURSIVE own(oid) AS (VALUES ");
    for (guint i = 0; i < count; i++)
        sql_append(out, "%s(to_regclass(%L)::oid)", i > 0 ? "," : "",
                   recipe_sql(recipes[i], PART_SOURCE));
    sql_append(out, "), read(oid) AS (%s)%s SELECT oid, md5(concat(oid, ' ', fact)) FROM (", read,
               recipe->is_plain ? "" : USED_TYPES);
    // The planner takes NOT NULL for granted when it judges a condition.
    sql_append(out, OWN_FACTS, recipe_runs_users_sql(recipe) ? "attacl" : "attnotnull");
    sql_append(out, "%s%s) facts(oid, fact, is_suspect)", recipe->is_plain ? "" : WIDER_FACTS,
               more);
}

void unchanged_append_end(GString *out, const Recipe *const *recipes, guint count)
{
    const bool is_plain = recipes[0]->is_plain;
    append_facts(out, recipes, count, is_plain ? "TABLE own" : LOCKED,
                 is_plain ? NEW_TABLE : NEW_RELATIONS);
    g_string_append(out, " WHERE is_suspect; ROLLBACK");
}

static bool refuse_change(Session *source, const char *oid, const char **changed, GError **error)
{
    g_autoptr(PGresult) name = session_query(
        source, error,
        "SELECT oid::regclass, nspname, relname FROM (SELECT %L::oid) t(oid) LEFT JOIN ("
        "  SELECT c.oid, nspname, relname FROM pg_class c JOIN pg_namespace s ON s.oid = "
        "relnamespace"
        ") named USING (oid)",
        oid);
    if (name && changed)
        *changed = sql_qualify(PQgetvalue(name, 0, 1), PQgetvalue(name, 0, 2));
    return name &&
           REFUSE(error, ERROR_FINAL_FOR_TASK,
                  "source: %s was changed after this run took its snapshot: it was truncated, "
                  "rewritten or replaced, a column was renamed or replaced, or its partitions or "
                  "types were altered; restart the job",
                  PQgetvalue(name, 0, 0));
}

bool unchanged_await(Session *source, const Recipe *const *recipes, guint count, int64_t *rows,
                     const char **changed, GError **error)
{
    g_autoptr(PGresult) suspects = session_await_query(source, rows, error);
    if (PQntuples(suspects) == 0)
        return suspects != NULL;
    g_autoptr(GString) oids = g_string_new(NULL);
    for (int row = 0; row < PQntuples(suspects); row++)
        g_string_append(sql_separate(oids, ","), PQgetvalue(suspects, row, 0));
    g_autofree char *read = sql_format("SELECT DISTINCT unnest('{%s}'::oid[])", oids->str);
    g_autoptr(GString) query = g_string_new(NULL);
    append_facts(query, recipes, count, read, "");
    g_autoptr(PGresult) present = session_query(source, error, "%s", query->str);
    if (!present)
        return false;

    g_autoptr(GHashTable) facts = g_hash_table_new(g_str_hash, g_str_equal);
    for (int row = 0; row < PQntuples(present); row++)
        g_hash_table_add(facts, PQgetvalue(present, row, 1));
    for (int row = 0; row < PQntuples(suspects); row++) {
        if (!g_hash_table_contains(facts, PQgetvalue(suspects, row, 1)))
            return refuse_change(source, PQgetvalue(suspects, row, 0), changed, error);
    }
    return true;
}
