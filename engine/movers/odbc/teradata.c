// Teradata, through its own ODBC driver. It follows the manuals, and has met no real system.
#include "engine/movers/odbc/dialect.h"

#include <sqlext.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_EXPONENT = 200, // a NUMBER ends at 1E125 and 1E-130
};

// A number may come as .5, as 12. or as 1.5E-7. Anything else stays, and then fits no column.
static void spell_plainly(Value *value, GString *out)
{
    const char *whole = value->bytes + (*value->bytes == '-');
    const size_t count = strspn(whole, "0123456789");
    const char *fraction = whole + count + (whole[count] == '.');
    const size_t places = strspn(fraction, "0123456789");
    char *end = (char *)fraction + places;
    const long exponent = g_ascii_toupper(*end) == 'E' ? strtol(end + 1, &end, 10) : 0;
    if (*end || count + places == 0 || exponent < -LARGEST_EXPONENT || exponent > LARGEST_EXPONENT)
        return;
    g_string_append_len(g_string_truncate(out, 0), whole, (gssize)count);
    g_string_append_len(out, fraction, (gssize)places);
    long point = (long)count + exponent;
    for (; point < 1; point++)
        g_string_prepend_c(out, '0');
    while ((long)out->len < point)
        g_string_append_c(out, '0');
    for (; point > 1 && *out->str == '0'; point--)
        g_string_erase(out, 0, 1);
    if (point < (long)out->len)
        g_string_insert_c(out, point, '.');
    value_point(value, g_string_prepend(out, whole > value->bytes ? "-" : ""));
}

static void mend(Value *value, GString *scratch)
{
    if (value->form == FORM_DECIMAL)
        spell_plainly(value, scratch);
    // It comes with its own offset, which another Teradata system keeps.
    if (value->form == FORM_INSTANT)
        value->form = FORM_TEXT;
}

// clang-format off

// In a session of UTF-8, the database pads a CHAR to several times its length.
#define TRIMMED "TRIM(TRAILING FROM <column>)"
#define ALIKE TRAIT_TAKES_ONLY_ITS_LIKE

// As text, a date or a time would be read by its column's FORMAT. So the driver converts it.
static const TypeRow TYPES[] = {
    {"byteint", .capacity = {FORM_INTEGER, .length = 8}},
    {"smallint", .capacity = {FORM_INTEGER, .length = 16}},
    {"integer", .capacity = {FORM_INTEGER, .length = 32}},
    {"bigint", .capacity = {FORM_INTEGER, .length = 64}},
    {"decimal(*", .capacity = {.form = FORM_DECIMAL}},
    {"number(*", .capacity = {.form = FORM_DECIMAL}},
    {"number", .capacity = {FORM_DECIMAL, .traits = ALIKE}},
    {"float", .capacity = {.form = FORM_DOUBLE}},
    {"char(*uppercase", {FORM_TEXT, .traits = TRAIT_PADDED | ALIKE}, .read = TRIMMED},
    {"char(*", {FORM_TEXT, .traits = TRAIT_PADDED}, .read = TRIMMED},
    {"varchar(*uppercase", .capacity = {FORM_TEXT, .traits = ALIKE}},
    {"varchar(*", .capacity = {.form = FORM_TEXT}},
    {"clob(*", {.form = FORM_TEXT}, .sql_type = SQL_LONGVARCHAR},
    {"json *", {FORM_JSON, .traits = ALIKE}, .sql_type = SQL_LONGVARCHAR},
    {"xml", {.form = FORM_OPAQUE}, .sql_type = SQL_LONGVARCHAR},
    {"byte(*", {FORM_BYTES, .traits = TRAIT_PADDED}, .sql_type = SQL_VARBINARY},
    {"varbyte(*", {.form = FORM_BYTES}, .sql_type = SQL_VARBINARY},
    {"blob(*", .capacity = {.form = FORM_BYTES}},
    {"date", {.form = FORM_DATE}, .sql_type = SQL_TYPE_DATE},
    {"timestamp(*zone", .capacity = {FORM_INSTANT, .traits = ALIKE}},
    {"timestamp(*", {.form = FORM_TIMESTAMP}, .sql_type = SQL_TYPE_TIMESTAMP},
    {"time(*zone", .capacity = {.form = FORM_OPAQUE}},
    {"time(*", {.form = FORM_TIME}, .sql_type = SQL_TYPE_TIME},
    {"*", .capacity = {FORM_OPAQUE, .traits = TRAIT_UNKNOWN}},
};

#define TEXT " CHARACTER SET UNICODE CASESPECIFIC"

// A row has room for 64 KB on older systems, and a key can have no large object.
static const Declaration DECLARATIONS[] = {
    {FORM_BOOLEAN, .type = "BYTEINT"},
    {FORM_INTEGER, .length = 16, .type = "SMALLINT"},
    {FORM_INTEGER, .length = 32, .type = "INTEGER"},
    {FORM_INTEGER, .length = 64, .type = "BIGINT"},
    {FORM_INTEGER, .type = "DECIMAL(20,0)"},
    {FORM_DECIMAL, .length = 38, .scale = 38, .type = "DECIMAL(<length>,<scale>)"},
    {FORM_DECIMAL, .type = "DECIMAL(38,18)"},
    {FORM_SINGLE, .type = "FLOAT"},
    {FORM_DOUBLE, .type = "FLOAT"},
    {FORM_TEXT, .length = 2000, .type = "VARCHAR(<length>)" TEXT},
    {FORM_TEXT, .length = 2000, .type = "VARCHAR(<length>)" TEXT, .is_for_key = true},
    {FORM_TEXT, .type = "CLOB(1048544000) CHARACTER SET UNICODE"},
    {FORM_UUID, .type = "CHAR(36)" TEXT},
    {FORM_BYTES, .length = 4000, .type = "VARBYTE(<length>)", .is_for_key = true},
    {FORM_BYTES, .type = "BLOB(2097088000)"},
    {FORM_DATE, .type = "DATE"},
    {FORM_TIME, .scale = 6, .type = "TIME(<scale>)"},
    {FORM_TIMESTAMP, .scale = 6, .type = "TIMESTAMP(<scale>)"},
    {FORM_INSTANT, .scale = 6, .type = "TIMESTAMP(<scale>)"},
    {0},
};

// The inner cast drops the dictionary's formats, which have commas.
#define DIGITS(number) " || TRIM(CAST(CAST(" number " AS INTEGER) AS VARCHAR(11))) || "
#define BYTES "'('" DIGITS("c.ColumnLength + 0") "')'"
#define SCALE DIGITS("c.DecimalFractionalDigits + 0")
#define CHARSET " || CASE c.CharType WHEN 1 THEN ' CHARACTER SET LATIN' ELSE ' CHARACTER SET UNICODE' END"
#define CHARACTERS "'('" DIGITS("c.ColumnLength / CASE WHEN c.CharType IN (2, 4) THEN 2 ELSE 1 END") "')'" CHARSET
#define LETTER_CASE                                                                                \
    " || CASE c.UpperCaseFlag WHEN 'N' THEN ' NOT CASESPECIFIC' WHEN 'C' THEN ' CASESPECIFIC'"     \
    " WHEN 'U' THEN ' NOT CASESPECIFIC UPPERCASE' ELSE ' CASESPECIFIC UPPERCASE' END"
#define OF_TABLE(alias) alias ".DatabaseName = <database_name> AND " alias ".TableName = <table_name>"

// A NUMBER has -128 for the digits that it does not declare. A view has no types in the dictionary.
// A unique primary index stands in for a primary key.
static const char COLUMNS[] =
    "SELECT c.ColumnName, CASE TRIM(c.ColumnType)"
    "    WHEN 'I1' THEN 'BYTEINT' WHEN 'I2' THEN 'SMALLINT' WHEN 'I' THEN 'INTEGER'"
    "    WHEN 'I8' THEN 'BIGINT' WHEN 'F' THEN 'FLOAT' WHEN 'DA' THEN 'DATE' WHEN 'XM' THEN 'XML'"
    "    WHEN 'D' THEN 'DECIMAL('" DIGITS("c.DecimalTotalDigits + 0") "','" SCALE "')'"
    "    WHEN 'N' THEN CASE WHEN c.DecimalFractionalDigits < 0 THEN 'NUMBER' ELSE 'NUMBER('"
           DIGITS("CASE WHEN c.DecimalTotalDigits < 0 THEN 38 ELSE c.DecimalTotalDigits END")
    "      ','" SCALE "')' END"
    "    WHEN 'CF' THEN 'CHAR' || " CHARACTERS LETTER_CASE
    "    WHEN 'CV' THEN 'VARCHAR' || " CHARACTERS LETTER_CASE
    "    WHEN 'CO' THEN 'CLOB' || " CHARACTERS " WHEN 'JN' THEN 'JSON'" CHARSET
    "    WHEN 'BF' THEN 'BYTE' || " BYTES " WHEN 'BV' THEN 'VARBYTE' || " BYTES
    "    WHEN 'BO' THEN 'BLOB' || " BYTES
    "    WHEN 'AT' THEN 'TIME('" SCALE "')' WHEN 'TZ' THEN 'TIME('" SCALE "') WITH TIME ZONE'"
    "    WHEN 'TS' THEN 'TIMESTAMP('" SCALE "')'"
    "    WHEN 'SZ' THEN 'TIMESTAMP('" SCALE "') WITH TIME ZONE'"
    "    ELSE COALESCE('the type ' || TRIM(c.ColumnType), 'no type, as it is in a view') END,"
    "  CASE c.Nullable WHEN 'N' THEN 0 ELSE 1 END, i.ColumnPosition,"
    "  CASE WHEN c.IdColType = 'GA' THEN '' END, CAST(NULL AS CHAR(1)), CAST(NULL AS CHAR(1)),"
    "  CASE t.TableKind WHEN 'T' THEN 'table' WHEN 'O' THEN 'table' WHEN 'V' THEN 'view'"
    "    ELSE TRIM(t.TableKind) END,"
    "  g.fired, CAST(NULL AS CHAR(1)) "
    "FROM DBC.ColumnsV c JOIN DBC.TablesV t ON " OF_TABLE("t")
    "  CROSS JOIN (SELECT COUNT(*) AS fired FROM DBC.TriggersV"
    "    WHERE SubjectTableDatabaseName = <database_name> AND TableName = <table_name>"
    "    AND EnabledFlag = 'Y') g"
    "  CROSS JOIN (SELECT COALESCE(MAX(x.IndexNumber), 1) AS chosen FROM DBC.IndicesV x"
    "    WHERE " OF_TABLE("x") " AND x.IndexType = 'K') k"
    "  LEFT JOIN DBC.IndicesV i ON " OF_TABLE("i") " AND i.IndexNumber = k.chosen"
    "    AND i.UniqueFlag = 'Y' AND i.ColumnName = c.ColumnName "
    "WHERE " OF_TABLE("c") " ORDER BY c.ColumnId";

// A read lock keeps a table still while one statement reads it. Foreign keys never cascade, and the
// database checks them itself.
const Dialect TERADATA = {
    .name = "Teradata",
    .kind = "teradata",
    // In this session mode, names in the dictionary match in any letter case.
    .options = "CharacterSet=UTF8;SessionMode=Teradata;DateTimeFormat=AAA;",
    .setup = {(const char *const[]){NULL}, (const char *const[]){NULL}},

    .quote = '"',
    .quotes = "''\"\"",
    .unsafe_signs = "",
    .types = TYPES,
    .declarations = DECLARATIONS,
    .mend = mend,
    .binds_doubles = true,
    .takes_arrays = true,

    .columns = COLUMNS,
    // The oldest session of any user is the least likely to end between two questions.
    .identity = "SELECT TOP 1 SessionNo, LogonDate, LogonTime, LogonSource FROM DBC.SessionInfoV"
                " ORDER BY LogonDate, LogonTime, SessionNo",
    .top = "TOP 1 ",

    .lock = "LOCKING TABLE <table> FOR WRITE SELECT 1 FROM <table> WHERE 1 = 0",
    .insert = "INSERT INTO <table> (<columns>)",
    .update = "UPDATE t FROM <table> t, <stage> s SET <set> WHERE <match>",
    .set = "<column> = s.<column>",
    .create_table = "CREATE MULTISET TABLE <table><map> (<declarations>)",
    .in_map = ", MAP = <name>",
    .stage_name = "<name>",
    .create_stage = "CREATE MULTISET VOLATILE TABLE <stage> AS (SELECT <columns> FROM <table>)"
                    " WITH NO DATA PRIMARY INDEX (<key>) ON COMMIT PRESERVE ROWS",
    .drop_stage = "DROP TABLE <stage>",
    .rename = "RENAME TABLE <stage> TO <table>",
    // No lock outlasts a transaction, so any other session of the user counts as a claim.
    .abandoned = "SELECT DatabaseName, TableName FROM DBC.TablesV"
                 " WHERE CreatorName = USER AND TableName LIKE <table_name> AND NOT EXISTS ("
                 "   SELECT 1 FROM DBC.SessionInfoV WHERE UserName = USER AND SessionNo <> SESSION)",
};

// clang-format on
