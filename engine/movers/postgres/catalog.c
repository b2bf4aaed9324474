// What a server's catalog says about the tables of a job.
#include "engine/movers/postgres/catalog.h"

#include "engine/base/text.h"

enum {
    // Reading a table's size locks it, and a server has room for only so many locks.
    BATCH_TABLES = 1000,
};

// clang-format off

const char NAMED_IN_BODY[] =
    "SELECT named.catalog, named.oid FROM (SELECT ARRAY("
    "  SELECT DISTINCT unnest(ARRAY[trim(word[1], '\"'), lower(word[1])])::name FROM regexp_matches("
    "    concat_ws(' ', prosrc, array_to_string(proconfig, ' '), 'public',"
    "              (SELECT reset_val FROM pg_settings WHERE name = 'search_path')),"
    "    '\"[^\"]+\"|(?:[^[:space:][:punct:]]|_)+', 'g') word) WHERE probin IS NULL OFFSET 0) body(words), LATERAL ("
    "  SELECT tableoid, oid, pronamespace FROM pg_proc WHERE proname = ANY (words)"
    "  UNION ALL SELECT tableoid, oid, typnamespace FROM pg_type WHERE typname = ANY (words)"
    "  UNION ALL SELECT tableoid, oid, relnamespace FROM pg_class WHERE relname = ANY (words) AND relkind = 'S'"
    "  UNION ALL SELECT tableoid, oid, collnamespace FROM pg_collation WHERE collname = ANY (words)"
    "  UNION ALL SELECT tableoid, oid, cfgnamespace FROM pg_ts_config WHERE cfgname = ANY (words)"
    "  UNION ALL SELECT tableoid, oid, dictnamespace FROM pg_ts_dict WHERE dictname = ANY (words)"
    ") named(catalog, oid, schema) WHERE named.oid >= 16384 AND (named.schema = p.pronamespace"
    "  OR (SELECT nspname FROM pg_namespace WHERE oid = named.schema) = ANY (words))";

// Each query follows this. Its first column is `n`, the table's place in the batch.
static const char WITH_TABLES[] =
    "WITH RECURSIVE wanted AS ("
    "  SELECT n, c.oid, wants_pages FROM (VALUES %s) v(n, schema, name, wants_pages)"
    "  JOIN pg_namespace s ON nspname = v.schema::name"
    "  JOIN pg_class c ON relnamespace = s.oid AND relname = v.name::name"
    "), tree AS ("
    "  SELECT * FROM wanted UNION ALL"
    "  SELECT n, c.oid, wants_pages FROM tree JOIN pg_inherits ON inhparent = tree.oid"
    "  JOIN pg_class c ON c.oid = inhrelid AND relispartition"
    ") %s";

static const char TABLES[] =
    "SELECT n, oid, relkind, NOT relispartition AND oid IN (SELECT inhrelid FROM pg_inherits),"
    "  " SQL_FAMILY("oid") ","
    "  n IN (SELECT n FROM tree JOIN pg_class USING (oid) WHERE relpersistence = 'u'),"
    "  n IN (SELECT n FROM tree JOIN pg_class USING (oid) WHERE relkind = 'f' OR relam >= 16384),"
    "  n IN (SELECT n FROM tree JOIN pg_class USING (oid) WHERE relkind = 'r' AND relreplident <> 'f'"
    "    AND oid NOT IN (SELECT indrelid FROM pg_index WHERE indrelid = oid"
    "                    AND CASE relreplident WHEN 'd' THEN indisprimary ELSE indisreplident END)),"
    "  has_table_privilege(oid, 'DELETE') AND n NOT IN (SELECT n FROM tree JOIN pg_class USING (oid)"
    "    WHERE NOT pg_has_role(relowner, 'USAGE') AND oid IN (" HOOKED_ON_DELETE "))"
    "    AND NOT EXISTS (SELECT FROM pg_publication WHERE pubtruncate AND NOT pubdelete) "
    "FROM wanted JOIN pg_class USING (oid)";

static const char UNREADABLE[] =
    "SELECT n, string_agg(oid::regclass::text, ',') FROM tree JOIN pg_class USING (oid) "
    "WHERE relkind IN ('r', 'p') AND NOT ("
    "  has_table_privilege(oid, 'SELECT') AND has_schema_privilege(relnamespace, 'USAGE')"
    ") GROUP BY n";

static const char PAGES[] =
    "SELECT n, max(pg_relation_size(oid)) FILTER (WHERE wants_pages)"
    "    / current_setting('block_size')::int, sum(pg_stat_get_tuples_deleted(oid)) "
    "FROM tree GROUP BY n";

// A domain travels as its base type, and an enum as its label. Other types may hold one server's
// object numbers, or have no binary form.
static const char COLUMNS[] =
    "SELECT n, attname, format_type(atttypid, atttypmod),"
    "  CASE WHEN base.typtype = 'e' THEN 'enum'"
    "       WHEN base.typnamespace = 'pg_catalog'::regnamespace AND ltrim(base.typname, '_') IN ("
    "         'bool', 'int2', 'int4', 'int8', 'float4', 'float8', 'numeric', 'text', 'varchar',"
    "         'bpchar', 'bytea', 'bit', 'varbit', 'date', 'time', 'timetz', 'timestamp',"
    "         'timestamptz', 'interval', 'uuid', 'json', 'jsonb', 'inet', 'cidr', 'macaddr')"
    "       THEN base.typname END,"
    "  attgenerated <> '', base.oid = ANY ('{int2, int4, int8, numeric}'::regtype[]), attnum,"
    "  base.typnamespace = 'pg_catalog'::regnamespace AND base.typname ~ '^_?reg'"
    "    OR EXISTS (SELECT FROM pg_type part WHERE part.oid IN (base.oid, base.typelem)"
    "               AND part.oid >= 16384 AND part.typtype NOT IN ('b', 'e')),"
    "  atttypid, atttypmod, format_type(base.oid, greatest(atttypmod, t.typtypmod)) "
    "FROM wanted JOIN pg_attribute ON attrelid = wanted.oid AND attnum > 0 AND NOT attisdropped "
    "JOIN pg_type t ON t.oid = atttypid "
    "JOIN pg_type base ON base.oid = coalesce(nullif(t.typbasetype, 0), t.oid) "
    "ORDER BY n, attnum";

#define OWNED_BY(table)                                                                            \
    "JOIN pg_depend ON classid = 'pg_class'::regclass AND refclassid = classid"                    \
    "  AND refobjid = " table " AND deptype IN ('a', 'i') "

static const char RELATIONS[] =
    "SELECT n, nspname, relname, relkind, c.oid FROM ("
    "  SELECT n, oid FROM tree"
    "  UNION ALL SELECT n, indexrelid FROM tree JOIN pg_index ON indrelid = oid"
    "    AND (indisvalid OR indexrelid IN (SELECT oid FROM pg_class WHERE relkind = 'I'))"
    "  UNION ALL SELECT n, objid FROM tree " OWNED_BY("oid") "JOIN pg_sequence ON seqrelid = objid"
    ") part JOIN pg_class c USING (oid) JOIN pg_namespace s ON s.oid = relnamespace";

// The sequences that a column owns, or that its default or its domain's calls.
static const char COUNTERS[] =
    "SELECT DISTINCT n, attname, nspname, relname, seqincrement > 0,"
    "  CASE WHEN seqincrement > 0 THEN seqmax ELSE seqmin END, seqrelid, is_indirect FROM ("
    "  SELECT n, oid, refobjsubid, objid, false FROM tree " OWNED_BY("oid")
    "  UNION ALL SELECT n, adrelid, adnum, called.* FROM tree JOIN pg_attrdef d ON adrelid = tree.oid"
    "    JOIN pg_depend ON classid = d.tableoid AND objid = d.oid, LATERAL ("
    "      SELECT refobjid, false WHERE refclassid = 'pg_class'::regclass"
    "      UNION ALL SELECT named.oid, true FROM pg_proc p, LATERAL (%s) named"
    "      WHERE (p.tableoid, p.oid) = (refclassid, refobjid) AND catalog = 'pg_class'::regclass) called"
    "  UNION ALL SELECT n, attrelid, attnum, refobjid, false FROM wanted"
    "    JOIN pg_attribute ON attrelid = oid AND atttypid >= 16384 AND NOT atthasdef"
    "    JOIN pg_depend ON classid = 'pg_type'::regclass AND objid = atttypid"
    "      AND refclassid = 'pg_class'::regclass"
    ") link(n, attrelid, attnum, seqrelid, is_indirect) "
    "JOIN pg_sequence USING (seqrelid) JOIN pg_attribute USING (attrelid, attnum) "
    "JOIN pg_class c ON c.oid = seqrelid JOIN pg_namespace s ON s.oid = relnamespace";

// In tgtype, 4 is INSERT and 32 is TRUNCATE. In ev_type, 3 is INSERT. Before PostgreSQL 15, a
// partition's copy of a user's trigger is internal, like those of keys; but they have an index.
static const char TRIGGERS[] =
    "SELECT n, format('ALTER TABLE ONLY %s DISABLE %s %I;', oid::regclass, kind, name),"
    "  format('ALTER TABLE ONLY %s ENABLE %s %s %I;', oid::regclass,"
    "         CASE state WHEN 'A' THEN 'ALWAYS' END, kind, name) "
    "FROM tree JOIN ("
    "  SELECT tgrelid, 'TRIGGER', tgname, tgenabled FROM pg_trigger t"
    "  WHERE tgtype & 36 <> 0 AND (NOT tgisinternal OR tgconstrindid = 0 AND EXISTS ("
    "    SELECT FROM pg_depend"
    "    WHERE classid = t.tableoid AND objid = t.oid AND refclassid = classid))"
    "  UNION ALL SELECT ev_class, 'RULE', rulename, ev_enabled FROM pg_rewrite WHERE ev_type = '3'"
    ") hook(oid, kind, name, state) USING (oid) WHERE state IN ('O', 'A')";

// clang-format on

typedef void RowReader(Table *table, const PGresult *result, int row);

static void read_table(Table *table, const PGresult *result, int row)
{
    table->oid = (Oid)result_number(result, row, 1);
    table->kind = (RelationKind)*PQgetvalue(result, row, 2);
    table->inherits = result_flag(result, row, 3);
    table->family = (Oid)result_number(result, row, 4);
    table->is_unlogged = result_flag(result, row, 5);
    table->is_not_heap = result_flag(result, row, 6);
    table->lacks_identity = result_flag(result, row, 7);
    table->may_delete = result_flag(result, row, 8);
}

static void read_unreadable(Table *table, const PGresult *result, int row)
{
    table->unreadable = result_text(result, row, 1);
}

static void read_pages(Table *table, const PGresult *result, int row)
{
    table->pages = result_number(result, row, 1);
    table->deletions = result_number(result, row, 2);
}

static void read_column(Table *table, const PGresult *result, int row)
{
    const Column column = {
        .name = result_text(result, row, 1),
        .type = result_text(result, row, 2),
        .binary_form = result_text(result, row, 3),
        .is_generated = result_flag(result, row, 4),
        .is_integer = result_flag(result, row, 5),
        .number = (int16_t)result_number(result, row, 6),
        .may_name_objects = result_flag(result, row, 7),
        .base_type = result_text(result, row, 10),
        .type_oid = (Oid)result_number(result, row, 8),
        .modifier = (int32_t)result_number(result, row, 9),
    };
    g_array_append_val(table->columns, column);
}

static void read_relation(Table *table, const PGresult *result, int row)
{
    Relation relation = {
        .schema = result_text(result, row, 1),
        .name = result_text(result, row, 2),
        .kind = (RelationKind)*PQgetvalue(result, row, 3),
        .oid = (Oid)result_number(result, row, 4),
    };
    relation.quoted = sql_qualify(relation.schema, relation.name);
    // Only the rows of a view are copied.
    if (!table_is_view(table) || relation.quoted == table->quoted)
        g_array_append_val(table->relations, relation);
}

static void read_counter(Table *table, const PGresult *result, int row)
{
    const Counter counter = {
        .column = result_text(result, row, 1),
        .quoted = sql_qualify(PQgetvalue(result, row, 2), PQgetvalue(result, row, 3)),
        .ascends = result_flag(result, row, 4),
        .end = result_text(result, row, 5),
        .oid = (Oid)result_number(result, row, 6),
        .is_indirect = result_flag(result, row, 7),
    };
    if (!table_is_view(table))
        g_array_append_val(table->counters, counter);
}

static void read_trigger(Table *table, const PGresult *result, int row)
{
    g_string_append(table->mute, PQgetvalue(result, row, 1));
    g_string_append(table->unmute, PQgetvalue(result, row, 2));
}

static void read_shape(Table *table, const PGresult *result, int row)
{
    table->shape = result_text(result, row, 1);
}

typedef struct {
    Session *session;
    const GPtrArray *tables;
    const char *values;
} TableBatch;

static bool ask(const TableBatch *batch, const char *query, RowReader *read_row, GError **error)
{
    g_autoptr(PGresult) result =
        session_query(batch->session, error, WITH_TABLES, batch->values, query);
    for (int row = 0; row < PQntuples(result); row++)
        read_row(batch->tables->pdata[result_number(result, row, 0)], result, row);
    return result != NULL;
}

static bool read_batch(const TableBatch *batch, GError **error)
{
    g_autofree char *counters = sql_format(COUNTERS, NAMED_IN_BODY);
    if (!ask(batch, TABLES, read_table, error) || !ask(batch, COLUMNS, read_column, error) ||
        !ask(batch, RELATIONS, read_relation, error) || !ask(batch, counters, read_counter, error))
        return false;
    if (batch->session->side == SIDE_SOURCE)
        return ask(batch, PAGES, read_pages, error) &&
               ask(batch, UNREADABLE, read_unreadable, error);

    g_autoptr(GString) shapes = g_string_new("SELECT n, ");
    table_append_shape(shapes, "wanted.oid");
    g_string_append(shapes, " FROM wanted");
    return ask(batch, TRIGGERS, read_trigger, error) && ask(batch, shapes->str, read_shape, error);
}

bool catalog_read(Session *session, const GPtrArray *tables, GError **error)
{
    for (guint first = 0; first < tables->len; first += BATCH_TABLES) {
        g_autoptr(GString) values = g_string_new(NULL);
        for (guint i = first; i < MIN(first + BATCH_TABLES, tables->len); i++) {
            const Table *table = tables->pdata[i];
            sql_append(sql_separate(values, ","), "(%s,%L,%L,%s)", text_number(i).text,
                       table->schema, table->name, table->wants_pages ? "true" : "false");
        }
        // The catalog's statistics are often stale, and then only its indexes keep this linear.
        const TableBatch batch = {session, tables, values->str};
        if (!session_run(session, error, "SAVEPOINT batch; SET LOCAL enable_seqscan = off") ||
            !read_batch(&batch, error) ||
            !session_run(session, error, "ROLLBACK TO batch; RELEASE batch"))
            return false;
    }
    return true;
}

void table_init(Table *table, const char *schema, const char *name)
{
    *table = (Table){
        .schema = intern(schema),
        .name = intern(name),
        .quoted = sql_qualify(schema, name),
        .columns = g_array_new(false, false, sizeof(Column)),
        .relations = g_array_new(false, false, sizeof(Relation)),
        .counters = g_array_new(false, false, sizeof(Counter)),
        .mute = g_string_new(NULL),
        .unmute = g_string_new(NULL),
    };
}

void table_clear(Table *table)
{
    g_array_unref(table->columns);
    g_array_unref(table->relations);
    g_array_unref(table->counters);
    g_string_free(table->mute, true);
    g_string_free(table->unmute, true);
}

const Column *table_column(const Table *table, const char *name)
{
    for (guint i = 0; i < table->columns->len; i++) {
        if (g_array_index(table->columns, Column, i).name == name)
            return &g_array_index(table->columns, Column, i);
    }
    return NULL;
}

bool relation_is_table(const Relation *relation)
{
    return relation->kind == RELATION_TABLE || relation->kind == RELATION_PARTITIONED ||
           relation->kind == RELATION_FOREIGN;
}

bool table_is_view(const Table *table)
{
    return table->kind == RELATION_VIEW || table->kind == RELATION_MATERIALIZED_VIEW;
}

const char *table_only(const Table *table)
{
    return table->kind == RELATION_PARTITIONED ? "" : "ONLY ";
}

void table_append_shape(GString *out, const char *oid)
{
    sql_append(out,
               "md5(concat(ARRAY(SELECT (attname, atttypid, atttypmod) FROM pg_attribute"
               " WHERE attrelid = %s AND attnum > 0 ORDER BY attnum),"
               " ARRAY(SELECT (tgname, tgenabled) FROM pg_trigger"
               " WHERE tgrelid = %s AND tgconstrindid = 0 ORDER BY tgname)))",
               oid, oid);
}
