// MariaDB, through MariaDB Connector/ODBC.
#include "engine/movers/odbc/dialect.h"

// clang-format off

// The driver gives a FLOAT six digits, a zero date as NULL, and a number with its ZEROFILL.
#define AS_TEXT "CAST(<column> AS CHAR)"
#define AS_NUMBER "CAST(<column> + 0 AS CHAR)"
#define AS_DOUBLE "CAST(CAST(<column> AS DOUBLE) AS CHAR(64))"
// The session keeps its time zone, in which a user's condition is meant.
#define AS_UTC                                                                                     \
    "CAST(IF(UNIX_TIMESTAMP(<column>) > 0, TIMESTAMP '1970-01-01 00:00:00'"                        \
    " + INTERVAL UNIX_TIMESTAMP(<column>) SECOND, <column>) AS CHAR)"

#define INTEGERS(name, bits)                                                                       \
    {name "*zerofill", {FORM_INTEGER, bits, .traits = TRAIT_UNSIGNED}, .read = AS_NUMBER},         \
    {name "*unsigned", .capacity = {FORM_INTEGER, bits, .traits = TRAIT_UNSIGNED}},                \
    {name "*", .capacity = {FORM_INTEGER, .length = (bits)}}

#define LOBS(size, bytes)                                                                          \
    {size "text*", .capacity = {FORM_TEXT, bytes, .traits = TRAIT_COUNTS_BYTES}},                  \
    {size "blob*", .capacity = {FORM_BYTES, .length = (bytes)}}

static const TypeRow TYPES[] = {
    INTEGERS("tinyint", 8),
    INTEGERS("smallint", 16),
    INTEGERS("mediumint", 24),
    INTEGERS("int", 32),
    INTEGERS("bigint", 64),
    {"year*", {FORM_INTEGER, 15, .traits = TRAIT_UNSIGNED | TRAIT_YEAR | TRAIT_SORTS_ODDLY},
     .read = AS_NUMBER},
    {"decimal*unsigned*", {FORM_DECIMAL, .traits = TRAIT_UNSIGNED}, .read = AS_NUMBER},
    {"decimal*", .capacity = {.form = FORM_DECIMAL}},
    {"float*", {.form = FORM_SINGLE}, .read = AS_DOUBLE},
    // It stores -0.01 as -0.010000000000000009, and shows only the digits that were declared.
    {"double(*", {.form = FORM_DOUBLE}, .read = AS_NUMBER},
    {"double*", {.form = FORM_DOUBLE}, .read = AS_DOUBLE},
    {"bit(*", {FORM_BITS, .traits = TRAIT_PADDED | TRAIT_SORTS_ODDLY},
     .read = "LPAD(BIN(<column>), <length>, '0')", .write = "CAST(CONV(?, 2, 10) AS UNSIGNED)"},
    {"char(*", .capacity = {FORM_TEXT, .traits = TRAIT_PADDED}},
    {"varchar(*", .capacity = {.form = FORM_TEXT}},
    {"binary(*", .capacity = {FORM_BYTES, .traits = TRAIT_PADDED}},
    {"varbinary(*", .capacity = {.form = FORM_BYTES}},
    LOBS("tiny", 255),
    LOBS("", 65535),
    LOBS("medium", 16777215),
    LOBS("long", 0),
    {"json", .capacity = {.form = FORM_JSON}},
    {"enum(*", .capacity = {FORM_TEXT, .traits = TRAIT_SORTS_ODDLY}},
    {"set(*", .capacity = {FORM_TEXT, .traits = TRAIT_SORTS_ODDLY | TRAIT_SET}},
    {"uuid", {.form = FORM_UUID}, .read = AS_TEXT},
    {"datetime*", {.form = FORM_TIMESTAMP}, .read = AS_TEXT},
    {"date*", {.form = FORM_DATE}, .read = AS_TEXT},
    {"timestamp*", {.form = FORM_INSTANT}, .read = AS_UTC},
    {"time*", {FORM_DURATION, .length = 838}, .read = AS_TEXT},
    {"geometry*", .capacity = {.form = FORM_BYTES}},
    {"*point", .capacity = {.form = FORM_BYTES}},
    {"*linestring", .capacity = {.form = FORM_BYTES}},
    {"*polygon", .capacity = {.form = FORM_BYTES}},
    {"*", {.form = FORM_OPAQUE}, .read = AS_TEXT},
};

// A row has room for 64 KiB of varchar, and a key for 3 KiB.
static const Declaration DECLARATIONS[] = {
    {FORM_BOOLEAN, .type = "tinyint(1)"},
    {FORM_INTEGER, .length = 16, .type = "smallint"},
    {FORM_INTEGER, .length = 32, .type = "int"},
    {FORM_INTEGER, .length = 64, .type = "bigint"},
    {FORM_DECIMAL, .length = 65, .scale = 38, .type = "decimal(<length>,<scale>)"},
    {FORM_DECIMAL, .type = "decimal(65,30)"},
    {FORM_SINGLE, .type = "float"},
    {FORM_DOUBLE, .type = "double"},
    {FORM_TEXT, .length = 255, .type = "varchar(<length>)"},
    {FORM_TEXT, .length = 750, .type = "varchar(<length>)", .is_for_key = true},
    {FORM_TEXT, .type = "longtext"},
    {FORM_JSON, .type = "json"},
    {FORM_UUID, .type = "char(36)"},
    {FORM_BYTES, .length = 3000, .type = "varbinary(<length>)", .is_for_key = true},
    {FORM_BYTES, .type = "longblob"},
    {FORM_BITS, .length = 64, .type = "bit(<length>)"},
    {FORM_DATE, .type = "date"},
    {FORM_TIME, .scale = 6, .type = "time(<scale>)"},
    {FORM_TIMESTAMP, .scale = 6, .type = "datetime(<scale>)"},
    {FORM_INSTANT, .scale = 6, .type = "datetime(<scale>)"},
    {0},
};

#define OF_TABLE "table_schema = <database_name> AND table_name = <table_name>"
#define IS_USERS "table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')"

// A server may take a name in any letter case, but its foreign keys are found only by its own.
// A key on the first characters of a column gives no order, and other engines have none like it.
static const char COLUMNS[] =
    "SELECT column_name, CASE"
    "    WHEN data_type = 'longtext' AND CONCAT('json_valid(`', REPLACE(column_name, '`', '``'), '`)')"
    "      IN (SELECT check_clause FROM information_schema.check_constraints"
    "          WHERE constraint_schema = <database_name> AND table_name = <table_name>) THEN 'json'"
    "    ELSE CONCAT_WS(' COLLATE ', column_type, collation_name) END,"
    "  is_nullable = 'YES',"
    "  CASE WHEN column_key = 'PRI' THEN (SELECT seq_in_index * IF(sub_part IS NULL, 1, -1)"
    "    FROM information_schema.statistics s WHERE " OF_TABLE
    "    AND index_name = 'PRIMARY' AND s.column_name = BINARY c.column_name) END,"
    "  IF(generation_expression IN ('ROW START', 'ROW END'), '', generation_expression),"
    "  CASE WHEN data_type IN ('enum', 'set') THEN column_type END,"
    "  CASE WHEN character_set_name NOT REGEXP '^(utf|ucs2|latin1|binary)' THEN character_set_name END,"
    "  (SELECT CASE WHEN table_type LIKE '%VIEW' THEN 'view' WHEN engine = 'InnoDB' THEN 'table'"
    "    ELSE engine END FROM information_schema.tables WHERE " OF_TABLE "),"
    "  EXISTS (SELECT 1 FROM information_schema.triggers"
    "    WHERE event_object_schema = <database_name> AND event_object_table = <table_name>), NULL "
    "FROM information_schema.columns c WHERE " OF_TABLE
    " AND CONCAT(table_schema, table_name) = BINARY CONCAT(<database_name>, <table_name>) ORDER BY ordinal_position";

#define STATUS(name)                                                                               \
    "(SELECT variable_value FROM information_schema.global_status WHERE variable_name = '" name "')"
#define CLUSTER STATUS("WSREP_CLUSTER_STATE_UUID")
// A table of the GTIDs in a list. Each is DOMAIN-SERVER-NUMBER; an empty list gives an empty one.
#define GTIDS(list)                                                                                \
    "JSON_TABLE(CONCAT('[\"', REPLACE(" list ", ',', '\",\"'), '\"]'), '$[*]'"                     \
    " COLUMNS (gtid varchar(64) CHARSET utf8mb4 PATH '$')) gtids"
#define WRITER(gtid) "SUBSTRING_INDEX(" gtid ", '-', 2)"
#define NUMBER(gtid) "CAST(SUBSTRING_INDEX(" gtid ", '-', -1) AS UNSIGNED)"

// Any user may read all this. A replica notes the last transaction that it has applied, also if it
// follows a file's positions, and keeps that when it is stopped or promoted.
static const char UPSTREAM[] =
    "SELECT gtid FROM " GTIDS("@@gtid_slave_pos") " WHERE gtid <> '' OR " STATUS("SLAVES_RUNNING") " > 0"
    " UNION ALL SELECT " CLUSTER " WHERE " CLUSTER " <> ''";

// A transaction keeps its GTID along a chain. A new primary may have only applied it, and not
// logged it. A replica that has applied none yet could be that of any server which has replicas.
static const char IS_UPSTREAM[] =
    "SELECT 'the source seems to be a replica of the target',"
    "  ', or read from its primary; if it was promoted, empty its gtid_slave_pos'"
    " FROM " GTIDS("CONCAT(@@gtid_binlog_state, ',', @@gtid_slave_pos)")
    " WHERE @@log_bin AND IF(<mark> = '', " STATUS("SLAVES_CONNECTED") " > 0,"
    "   " WRITER("gtid") " = " WRITER("<mark>") " AND " NUMBER("gtid") " >= " NUMBER("<mark>") ")"
    " UNION ALL SELECT 'the source and the target are nodes of one Galera cluster', NULL"
    " WHERE <mark> <> '' AND <mark> = " CLUSTER;

// A zone is UTC if it is so both in winter and in summer.
static const char LOCAL_CLOCKS[] =
    "SELECT column_name FROM information_schema.columns WHERE " OF_TABLE " AND data_type <> 'timestamp'"
    " AND CONCAT_WS(' ', column_default, extra) REGEXP '(current_timestamp|curdate|curtime|sysdate)[(]'"
    " AND EXISTS (SELECT 1 FROM (SELECT NOW() AS moment UNION SELECT NOW() + INTERVAL 6 MONTH) seasons"
    "   WHERE CONVERT_TZ(moment, '+00:00', @@global.time_zone) <> moment)";

const Dialect MARIADB = {
    .name = "MariaDB",
    .options = "CHARSET=utf8mb4;AUTO_RECONNECT=0;",
    .setup[SIDE_SOURCE] = (const char *const[]){
        "SET SESSION tx_isolation = 'REPEATABLE-READ', max_statement_time = 0,"
        " sql_select_limit = 18446744073709551615, sql_big_selects = 1, net_write_timeout = 86400,"
        " wait_timeout = 31536000, idle_transaction_timeout = 0, idle_readonly_transaction_timeout = 0",
        NULL},
    // Without NO_AUTO_VALUE_ON_ZERO, a 0 would become the next number.
    .setup[SIDE_TARGET] = (const char *const[]){
        "SET SESSION tx_isolation = 'REPEATABLE-READ', max_statement_time = 0,"
        " sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION',"
        " sql_select_limit = 18446744073709551615, sql_big_selects = 1, sql_safe_updates = 0,"
        " explicit_defaults_for_timestamp = 1, foreign_key_checks = 1, unique_checks = 1,"
        " wait_timeout = 31536000, idle_transaction_timeout = 0, idle_write_transaction_timeout = 0",
        NULL},

    .quote = '`',
    .text_literal = "_utf8mb4 X'<hex>'",
    .bytes_literal = "X'<hex>'",
    .quotes = "''\"\"``",
    .unsafe_signs = "#",
    .types = TYPES,
    .declarations = DECLARATIONS,
    // The server gives a question mark for bytes that have no meaning in Unicode.
    .read_in_charset = "IF(BINARY CONVERT(CONVERT(<column> USING utf8mb4) USING <charset>) = BINARY <column>,"
                       " BINARY CONVERT(<column> USING utf8mb4), CONCAT(X'FF', BINARY <column>))",

    .tables = "SELECT table_schema, table_name, data_length FROM information_schema.tables"
              " WHERE table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')"
              " AND IFNULL(table_schema = BINARY DATABASE(), " IS_USERS ")",
    .columns = COLUMNS,
    .foreign_keys = "SELECT constraint_name, table_schema, table_name, column_name,"
                    "  referenced_table_schema, referenced_table_name, referenced_column_name "
                    "FROM information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL"
                    " AND " IS_USERS " ORDER BY BINARY table_schema, BINARY constraint_name, ordinal_position",
    .identity = "SELECT CONCAT_WS(' ', @@hostname, @@port, @@datadir)",
    .upstream = UPSTREAM,
    .is_upstream = IS_UPSTREAM,
    // A user who may not see a view's query gets an empty one.
    .under_view = "SELECT 1 FROM information_schema.views WHERE " IS_USERS " AND (view_definition = '' OR"
                  " LOCATE(CONCAT('`', REPLACE(<database_name>, '`', '``'), '`.`', REPLACE(<table_name>, '`', '``'), '`'),"
                  " view_definition))",
    .own_database = "SELECT DATABASE()",
    .has_database = "SELECT 1 FROM information_schema.schemata WHERE schema_name = <database_name>",

    .begin_reading = "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
    .moment = "SELECT UNIX_TIMESTAMP(NOW(6))",
    .pin_moment = "SET timestamp = <moment>",
    .row_at = "LIMIT 1 OFFSET <skipped>",
    .walk = "BEGIN NOT ATOMIC FOR dmfs_row IN (<query>) DO SELECT <fields>; END FOR; END",

    .lock = "SELECT 1 FROM <table> LIMIT 1 FOR UPDATE",
    .insert = "INSERT INTO <table> (<columns>)",
    .update = "UPDATE <table> t JOIN <stage> s ON <match> SET <set>",
    .set = "t.<column> = s.<column>",
    .create_database = "CREATE DATABASE IF NOT EXISTS <database>",
    // Under another collation, 'a', 'A' and 'a ' would be one key.
    .create_table = "CREATE TABLE <table> (<declarations>) ENGINE = InnoDB COLLATE utf8mb4_nopad_bin",
    .stage_name = "<database>.<name>",
    .create_stage = "CREATE TEMPORARY TABLE <stage> (KEY (<key>)) ENGINE = InnoDB"
                    " SELECT <columns> FROM <table> WHERE 1 = 0",
    .drop_stage = "DROP TEMPORARY TABLE <stage>",
    .in_utc = "SET time_zone = '+00:00'",
    .in_own_zone = "SET time_zone = DEFAULT",
    .local_clocks = LOCAL_CLOCKS,
    .suspend_keys = "SET foreign_key_checks = 0",
    .resume_keys = "SET foreign_key_checks = 1",
    .hides_keys = true,
    .has_savepoints = true,
    .takes_arrays = true,
    .rename = "RENAME TABLE <stage> TO <table>",
    .claim = "DO GET_LOCK(<table_name>, 0)",
    .abandoned = "SELECT table_schema, table_name FROM information_schema.tables"
                 " WHERE table_name LIKE <table_name> AND IS_FREE_LOCK(table_name)",
};

// clang-format on
