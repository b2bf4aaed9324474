// PostgreSQL, through psqlODBC. A system of the kind postgres uses its types and `columns` too.
#include "engine/movers/odbc/dialect.h"

// clang-format off

#define AS_TEXT "CAST(<column> AS text)"
#define AS_DOUBLE "CAST(CAST(<column> AS float8) AS text)"

// Arrays, and types that round in other ways than by digits after the point, are opaque.
static const TypeRow TYPES[] = {
    {"*]", {.form = FORM_OPAQUE}, .read = AS_TEXT},
    {"numeric(*,-*", {.form = FORM_OPAQUE}, .read = AS_TEXT},
    {"boolean", {.form = FORM_BOOLEAN}, .read = "CAST(<column> AS int)"},
    {"smallint", .capacity = {FORM_INTEGER, .length = 16}},
    {"integer", .capacity = {FORM_INTEGER, .length = 32}},
    {"bigint", .capacity = {FORM_INTEGER, .length = 64}},
    {"numeric", {FORM_DECIMAL, .traits = TRAIT_HOLDS_SPECIALS}, .read = AS_TEXT},
    {"numeric(*", {.form = FORM_DECIMAL}, .read = AS_TEXT},
    {"real", {FORM_SINGLE, .traits = TRAIT_HOLDS_SPECIALS}, .read = AS_DOUBLE},
    {"double precision", {FORM_DOUBLE, .traits = TRAIT_HOLDS_SPECIALS}, .read = AS_DOUBLE},
    {"text", {FORM_TEXT, .traits = TRAIT_LACKS_NUL}, .read = AS_TEXT},
    {"*citext", {FORM_TEXT, .traits = TRAIT_LACKS_NUL}, .read = AS_TEXT},
    {"character varying*", {FORM_TEXT, .traits = TRAIT_LACKS_NUL}, .read = AS_TEXT},
    {"character(*", {FORM_TEXT, .traits = TRAIT_LACKS_NUL | TRAIT_PADDED}, .read = AS_TEXT},
    {"json", {FORM_JSON, .traits = TRAIT_LACKS_NUL}, .read = AS_TEXT},
    {"jsonb", {FORM_JSON, .traits = TRAIT_LACKS_NUL | TRAIT_PARSES_JSON}, .read = AS_TEXT},
    {"uuid", {.form = FORM_UUID}, .read = AS_TEXT},
    {"bytea", .capacity = {.form = FORM_BYTES}},
    {"bit(*", {FORM_BITS, .traits = TRAIT_PADDED}, .read = AS_TEXT},
    {"bit varying*", {.form = FORM_BITS}, .read = AS_TEXT},
    {"date", {.form = FORM_DATE}, .read = AS_TEXT},
    {"timestamp* without time zone", {FORM_TIMESTAMP, .scale = 6}, .read = AS_TEXT},
    {"timestamp* with time zone", {FORM_INSTANT, .scale = 6},
     .read = "CAST(<column> AT TIME ZONE 'UTC' AS text)", .write = "CAST(? AS timestamp) AT TIME ZONE 'UTC'"},
    {"time* without time zone", {FORM_TIME, .scale = 6}, .read = AS_TEXT},
    {"interval", {FORM_DURATION, .scale = 6}, .read = AS_TEXT},
    {"interval(*", {FORM_DURATION, .scale = 6}, .read = AS_TEXT},
    {"money", {.form = FORM_OPAQUE}, .read = "CAST(CAST(<column> AS numeric) AS text)"},
    {"*", {.form = FORM_OPAQUE}, .read = "CASE WHEN <column> IS DISTINCT FROM NULL THEN concat(<column>) END"},
};

static const Declaration DECLARATIONS[] = {
    {FORM_BOOLEAN, .type = "boolean"},
    {FORM_INTEGER, .length = 16, .type = "smallint"},
    {FORM_INTEGER, .length = 32, .type = "integer"},
    {FORM_INTEGER, .length = 64, .type = "bigint"},
    {FORM_INTEGER, .type = "numeric(20,0)"},
    {FORM_DECIMAL, .length = 1000, .scale = 1000, .type = "numeric(<length>,<scale>)"},
    {FORM_DECIMAL, .type = "numeric"},
    {FORM_SINGLE, .type = "real"},
    {FORM_DOUBLE, .type = "double precision"},
    {FORM_TEXT, .length = 10485760, .type = "character varying(<length>)"},
    {FORM_TEXT, .type = "text"},
    {FORM_JSON, .type = "json"},
    {FORM_UUID, .type = "uuid"},
    {FORM_BYTES, .type = "bytea"},
    {FORM_BITS, .length = 83886080, .type = "bit(<length>)"},
    {FORM_DATE, .type = "date"},
    {FORM_TIME, .scale = 6, .type = "time(<scale>) without time zone"},
    {FORM_DURATION, .scale = 6, .type = "interval(<scale>)"},
    {FORM_TIMESTAMP, .scale = 6, .type = "timestamp(<scale>) without time zone"},
    {FORM_INSTANT, .scale = 6, .type = "timestamp(<scale>) with time zone"},
    {0},
};

#define TREE "(SELECT c.oid UNION SELECT relid FROM pg_partition_tree(c.oid))"

// A domain counts as its base type, and an enum as text with labels. A snapshot does not cover
// TRUNCATE, nor the names by which columns are found: the functions of the version look past it.
// A parent by inheritance has rows that are not its own, and a partition keys that are not.
static const char COLUMNS[] =
    "WITH c AS MATERIALIZED (SELECT c.oid, CASE WHEN relkind IN ('v', 'm') THEN 'view'"
    "    WHEN relkind = 'f' THEN 'foreign' WHEN relkind = 'p' OR relispartition THEN 'partitioned'"
    "    WHEN EXISTS ("
    "      SELECT FROM pg_inherits WHERE inhparent = c.oid) THEN 'inherited' ELSE 'table' END AS kind,"
    "  (EXISTS (SELECT FROM pg_trigger WHERE tgrelid IN " TREE " AND NOT tgisinternal AND tgenabled <> 'D')"
    "    OR relhasrules)::int AS has_triggers,"
    "  concat(ARRAY(SELECT pg_relation_filenode(oid) FROM " TREE " part ORDER BY 1), md5(ARRAY("
    "    SELECT pg_describe_object(c.tableoid, c.oid, attnum) FROM pg_attribute"
    "    WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum)::text)) AS version"
    "  FROM pg_class c JOIN pg_namespace s ON s.oid = relnamespace"
    "  WHERE nspname = <database_name> AND relname = <table_name> AND relkind IN ('r', 'p', 'v', 'm', 'f')"
    ") SELECT attname, CASE WHEN base.typtype = 'e' THEN 'text'"
    "    ELSE format_type(base.oid, greatest(atttypmod, t.typtypmod)) END,"
    "  (NOT attnotnull AND NOT t.typnotnull)::int,"
    "  (SELECT array_position(conkey, attnum) FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p'),"
    "  (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef"
    "    WHERE adrelid = c.oid AND adnum = attnum AND attgenerated <> ''),"
    "  (SELECT '(''' || string_agg(replace(enumlabel, '''', ''''''), ''',''' ORDER BY enumsortorder) || ''')'"
    "    FROM pg_enum WHERE enumtypid = base.oid),"
    "  nullif(translate(replace(getdatabaseencoding(), 'WIN', 'CP'), '_', '-'), 'UTF8'),"
    "  kind, has_triggers, version "
    "FROM c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped "
    "JOIN pg_type t ON t.oid = atttypid JOIN pg_type base ON base.oid = coalesce(nullif(t.typbasetype, 0), t.oid) "
    "ORDER BY attnum";

static const char FOREIGN_KEYS[] =
    "SELECT conname, child.schema, child.name, (SELECT attname FROM pg_attribute"
    "    WHERE attrelid = conrelid AND attnum = own), parent.schema, parent.name,"
    "  (SELECT attname FROM pg_attribute WHERE attrelid = confrelid AND attnum = other) "
    "FROM pg_constraint k, unnest(conkey, confkey) WITH ORDINALITY pair(own, other, place),"
    "  LATERAL (SELECT nspname, relname FROM pg_class c JOIN pg_namespace s ON s.oid = relnamespace"
    "    WHERE c.oid = conrelid) child(schema, name),"
    "  LATERAL (SELECT nspname, relname FROM pg_class c JOIN pg_namespace s ON s.oid = relnamespace"
    "    WHERE c.oid = confrelid) parent(schema, name) "
    "WHERE contype = 'f' AND conparentid = 0 ORDER BY k.oid, place";

// The same for all copies of one database's files.
#define ANCESTRY                                                                                   \
    "(SELECT concat(system_identifier, ' ', oid) FROM pg_control_system(), pg_database"            \
    " WHERE datname = current_database())"

// A subscription's slot is on its publisher. PostgreSQL 12 hides pg_subscription.oid from most roles.
static const char UPSTREAM[] =
    "SELECT " ANCESTRY ", NULL, NULL WHERE pg_is_in_recovery() UNION ALL "
    "SELECT subslotname::text, nspname, relname FROM pg_subscription_rel"
    " JOIN pg_stat_subscription ON subid = srsubid AND relid IS NULL JOIN pg_subscription USING (subname)"
    " JOIN pg_class c ON c.oid = srrelid JOIN pg_namespace s ON s.oid = relnamespace ORDER BY 1";

static const char IS_UPSTREAM[] =
    "SELECT 'the source is a standby of the target, or of a clone of it',"
    "  ', or read from the standby''s primary' WHERE <mark> = " ANCESTRY " UNION ALL "
    "SELECT 'the source subscribes to the target', NULL FROM pg_replication_slots"
    " WHERE slot_name = <mark> AND database = current_database()";

#define THE_TABLE "to_regclass(format('%I.%I', <database_name>, <table_name>))"

static const char RELATIVES[] =
    "WITH RECURSIVE above(oid) AS (SELECT " THE_TABLE "::oid"
    "    UNION SELECT inhparent FROM pg_inherits JOIN above ON inhrelid = oid),"
    "  below(oid) AS (SELECT " THE_TABLE "::oid"
    "    UNION SELECT inhrelid FROM pg_inherits JOIN below ON inhparent = oid) "
    "SELECT nspname, relname FROM pg_class c JOIN pg_namespace s ON s.oid = relnamespace"
    " WHERE c.oid IN (TABLE above UNION TABLE below) AND c.oid <> " THE_TABLE;

#define PINS                                                                                       \
    "SET client_encoding = UTF8; SET standard_conforming_strings = on; SET DateStyle = ISO;"       \
    "SET IntervalStyle = postgres; SET extra_float_digits = 3; SET lc_monetary = 'C';"             \
    "SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0; SET row_security = off;"

const Dialect POSTGRESQL = {
    .name = "PostgreSQL",
    .options = "UseDeclareFetch=1;Fetch=100;LFConversion=0;ByteaAsLongVarBinary=1;"
               "UseServerSidePrepare=1;Protocol=7.4-2;CommLog=0;Debug=0;",
    .setup[SIDE_SOURCE] = (const char *const[]){
        PINS "SET default_transaction_isolation = 'repeatable read';"
             "SET default_transaction_read_only = on", NULL},
    .setup[SIDE_TARGET] = (const char *const[]){
        PINS "SET default_transaction_isolation = 'read committed'", NULL},

    .quote = '"',
    .name_bytes = 63,
    .bytes_literal = "decode('<hex>', 'hex')",
    .quotes = "''\"\"",
    .unsafe_signs = "$",
    .types = TYPES,
    .declarations = DECLARATIONS,
    .read_bytes_as_hex = "encode(<column>, 'hex')",

    .tables = "SELECT nspname, relname, (SELECT sum(pg_table_size(oid)) FROM " TREE " part) "
              "FROM pg_class c JOIN pg_namespace s ON s.oid = relnamespace WHERE c.oid >= 16384"
              " AND relkind IN ('r', 'p') AND NOT relispartition AND relpersistence <> 't'",
    .columns = COLUMNS,
    .foreign_keys = FOREIGN_KEYS,
    .under_view = "SELECT 1 FROM pg_depend WHERE classid = 'pg_rewrite'::regclass"
                  " AND refobjid = " THE_TABLE,
    // A promoted clone keeps the identifier.
    .identity = "SELECT " ANCESTRY ", extract(epoch FROM pg_postmaster_start_time())",
    .upstream = UPSTREAM,
    .is_upstream = IS_UPSTREAM,
    .relatives = RELATIVES,
    .has_database = "SELECT 1 FROM pg_namespace WHERE nspname = <database_name>",

    .row_at = "LIMIT 1 OFFSET <skipped>",

    .lock = "LOCK <table> IN SHARE ROW EXCLUSIVE MODE",
    .insert = "INSERT INTO <table> (<columns>) OVERRIDING SYSTEM VALUE",
    .update = "UPDATE <table> t SET <set> FROM <stage> s WHERE <match>",
    .set = "<column> = s.<column>",
    .create_database = "CREATE SCHEMA IF NOT EXISTS <database>",
    .create_table = "CREATE TABLE <table> (<declarations>)",
    .stage_name = "pg_temp.<name>",
    .create_stage = "CREATE TEMPORARY TABLE <stage> AS SELECT <columns> FROM <table> WHERE false",
    .drop_stage = "DROP TABLE <stage>",
    .counters = "SELECT format('SELECT setval(%L, max(%I)) FROM %s HAVING max(%2$I) >= (SELECT last_value FROM %1$s)',"
                "  counter, attname, attrelid::regclass) FROM pg_attribute, pg_get_serial_sequence(<table_name>, attname) counter "
                "WHERE attrelid = CAST(<table_name> AS regclass) AND attnum > 0 AND NOT attisdropped"
                "  AND (SELECT seqincrement > 0 FROM pg_sequence WHERE seqrelid = counter::regclass)",
    .suspend_keys = "SET session_replication_role = replica",
    .resume_keys = "RESET session_replication_role",
    .has_savepoints = true,
    .takes_arrays = true,
};

// clang-format on
