// SQLite 3.37 and later, through the SQLite ODBC Driver.
#include "engine/movers/odbc/dialect.h"

// clang-format off

// The order of the first rows is that in which SQLite decides a column's affinity.
static const TypeRow TYPES[] = {
    {"*int*", .capacity = {FORM_INTEGER, .length = 64}},
    {"*char*", .capacity = {.form = FORM_TEXT}},
    {"*clob*", .capacity = {.form = FORM_TEXT}},
    {"*text*", .capacity = {.form = FORM_TEXT}},
    {"*blob*", .capacity = {.form = FORM_BYTES}},
    {"", .capacity = {.form = FORM_ANY}},
    {"*real*", .capacity = {.form = FORM_DOUBLE}},
    {"*floa*", .capacity = {.form = FORM_DOUBLE}},
    {"*doub*", .capacity = {.form = FORM_DOUBLE}},
    {"bool*", .capacity = {.form = FORM_BOOLEAN}},
    {"date", .capacity = {.form = FORM_DATE}},
    {"time", .capacity = {FORM_TIME, .scale = 9}},
    {"datetime", .capacity = {FORM_TIMESTAMP, .scale = 9}},
    {"timestamp", .capacity = {FORM_TIMESTAMP, .scale = 9}},
    {"dec*", .capacity = {FORM_DECIMAL, .traits = TRAIT_PARSES_NUMBERS}},
    {"numeric*", .capacity = {FORM_DECIMAL, .traits = TRAIT_PARSES_NUMBERS}},
    {"*", .capacity = {FORM_ANY, .traits = TRAIT_PARSES_NUMBERS}},
};

// A DECIMAL would be kept as a double.
static const Declaration DECLARATIONS[] = {
    {FORM_BOOLEAN, .type = "BOOLEAN"},
    {FORM_INTEGER, .length = 64, .type = "INTEGER"},
    {FORM_SINGLE, .type = "REAL"},
    {FORM_DOUBLE, .type = "REAL"},
    {FORM_TEXT, .type = "TEXT"},
    {FORM_BYTES, .type = "BLOB"},
    {FORM_DATE, .type = "DATE"},
    {FORM_TIME, .type = "TIME"},
    {FORM_TIMESTAMP, .type = "DATETIME"},
    {0},
};

// A NULL in an INTEGER PRIMARY KEY would become the next number.
static const char COLUMNS[] =
    "SELECT c.name, CASE WHEN strict AND c.type = 'ANY' THEN '' ELSE c.type END,"
    "  NOT \"notnull\" AND NOT (pk > 0 AND upper(c.type) = 'INTEGER'), nullif(pk, 0),"
    "  CASE WHEN hidden > 1 THEN (SELECT substr(sql, instr(sql, '(')) FROM sqlite_schema"
    "    WHERE name = t.name) END,"
    "  NULL, NULL, t.type, EXISTS (SELECT 1 FROM sqlite_schema"
    "    WHERE type = 'trigger' AND tbl_name = t.name COLLATE NOCASE), NULL "
    "FROM pragma_table_list(<table_name>) t, pragma_table_xinfo(t.name) c "
    "WHERE t.schema = 'main' AND hidden <> 1 ORDER BY cid";

const Dialect SQLITE = {
    .name = "SQLite",
    // The driver would set a journal mode of its own. A word that is none leaves the file's.
    .options = "StepAPI=1;NoCreat=1;Timeout=2000000000;SyncPragma=FULL;JournalMode=SAME;"
               "NoTXN=0;OEMCP=0;JDConv=0;",
    .setup[SIDE_SOURCE] = (const char *const[]){"PRAGMA query_only = ON", NULL},
    .setup[SIDE_TARGET] = (const char *const[]){"PRAGMA foreign_keys = ON", NULL},

    .quote = '"',
    .has_one_database = true,
    .bytes_literal = "X'<hex>'",
    .quotes = "''\"\"``[]",
    .unsafe_signs = "",
    .types = TYPES,
    .declarations = DECLARATIONS,
    // The driver gives a double 15 digits, and text only as far as a NUL.
    .read_tagged = "CASE typeof(<column>) WHEN 'integer' THEN 'i' || <column>"
                   " WHEN 'real' THEN 'r' || printf('%!.20e', <column>)"
                   " WHEN 'blob' THEN 'b' || hex(<column>)"
                   " WHEN 'text' THEN CASE WHEN instr(<column>, char(0)) THEN 'j' || json_quote(<column>)"
                   " ELSE 't' || <column> END END",

    .tables = "SELECT 'main', t.name, (SELECT pgsize FROM dbstat('main', 1) s WHERE s.name = t.name)"
              " FROM pragma_table_list t WHERE schema = 'main' AND type IN ('table', 'virtual')"
              " AND t.name NOT GLOB 'sqlite_*'",
    .columns = COLUMNS,
    .foreign_keys = "SELECT 'number ' || id, 'main', t.name, \"from\", 'main', \"table\","
                    "  coalesce(\"to\", (SELECT name FROM pragma_table_info(\"table\") WHERE pk = seq + 1)) "
                    "FROM sqlite_schema t, pragma_foreign_key_list(t.name) WHERE type = 'table' "
                    "ORDER BY t.name, id, seq",
    .hindrance = "SELECT 'its data source names no file' FROM pragma_database_list WHERE name = 'main' AND file = ''"
                 " UNION ALL SELECT 'it is the state of a dmfs' FROM pragma_application_id WHERE application_id = 0x646d6673"
                 " UNION ALL SELECT 'its encoding is not UTF-8' FROM pragma_encoding WHERE encoding <> 'UTF-8'",
    .under_view = "SELECT 1 FROM sqlite_schema WHERE type = 'view' AND instr(lower(sql), lower(<table_name>))",
    .identity = "SELECT file FROM pragma_database_list WHERE name = 'main'",
    .identity_is_path = true,

    .row_at = "LIMIT 1 OFFSET <skipped>",

    .lock = "DELETE FROM <table> WHERE 0",
    // A table's own ON CONFLICT could drop rows without a word.
    .insert = "INSERT OR ABORT INTO <table> (<columns>)",
    .update = "UPDATE OR ABORT <table> AS t SET <set> FROM <stage> s WHERE <match>",
    .set = "<column> = s.<column>",
    .create_table = "CREATE TABLE <table> (<declarations>)",
    .stage_name = "temp.<name>",
    .create_stage = "CREATE TEMPORARY TABLE <stage> AS SELECT <columns> FROM <table> WHERE 0",
    .drop_stage = "DROP TABLE <stage>",
    .suspend_keys = "PRAGMA foreign_keys = OFF",
    .resume_keys = "PRAGMA foreign_keys = ON",
    .has_savepoints = true,
    .takes_arrays = false, // the driver gives every blob of an array the same length
};

// clang-format on
