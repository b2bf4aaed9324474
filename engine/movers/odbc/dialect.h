// All that differs between database engines. Each engine is one Dialect, in a file of its own.
//
// Its SQL has placeholders such as <table>; see template_append. A member that is NULL is a
// statement that the engine does not need.
#pragma once

#include "engine/model/side.h"
#include "engine/movers/odbc/value.h"

typedef struct {
    const char *pattern; // of g_pattern_match_simple, for the declared type in small letters
    Capacity capacity;   // numbers in the type's brackets replace its length and scale
    const char *read;    // gives <column> as the text of its form; NULL if the driver does
    const char *write;   // takes that text as ?; NULL if the server does
    int16_t sql_type;    // of ODBC, to which the driver converts that text; 0 if it need not
} TypeRow;

// How a column is created. The first row of its form with room for it counts, or else one of text.
typedef struct {
    Form form;
    bool is_for_key;       // only for a column of the primary key, which gets a share of `length`
    int64_t length, scale; // the most that it has room for; a length of 0 for any
    const char *type;      // with <length> and <scale>
} Declaration;

// What the query `columns` gives for each column of a table, in their order.
typedef enum {
    FACT_NAME,
    FACT_TYPE,        // as this engine would create it again
    FACT_IS_NULLABLE, // 1 or 0
    FACT_KEY_PLACE,   // in the primary key, from 1, or null; negative if that has only its start
    FACT_GENERATION,  // the expression that computes it, or null; empty if no row decides it
    FACT_LABELS,      // as in a Capacity
    FACT_CHARSET,     // as in a Capacity
    // These are about the table, and are read from the first row.
    FACT_KIND,         // table, view, or anything else for a table without transactions
    FACT_HAS_TRIGGERS, // 1 or 0
    FACT_VERSION,      // any text that changes when a snapshot would no longer see its rows
} Fact;

typedef struct {
    const char *name;    // as its driver gives SQL_DBMS_NAME
    const char *kind;    // of system that is always this engine; or NULL
    const char *options; // for its driver, as in a connection string; other drivers ignore them
    // Statements for a new connection, and then NULL.
    const char *const *setup[SIDE_COUNT];

    char quote;            // of a name
    size_t name_bytes;     // it cuts a longer name; 0 if it never does
    bool has_one_database; // so the first part of a table's name says nothing, nor does letter case
    bool identity_is_path; // `identity` gives that of a file
    const char *text_literal;  // with <hex>; NULL for text between quotes
    const char *bytes_literal; // with <hex>
    const char *quotes;        // pairs of characters between which SQL has only text
    const char *unsafe_signs;  // that start a comment or a string in other ways

    const TypeRow *types;            // the last matches any type
    const Declaration *declarations; // the last has no type
    // Gives the text of <column> in its <charset>, or what is not UTF-8 if that would change it.
    const char *read_in_charset;
    const char *read_bytes_as_hex; // with <column>; NULL if the driver gives them as they are
    // Only if any column can hold any value: gives <column> as text after a letter for its form.
    // That is i for an integer, r for a double, t for text, j for text as JSON, and b for hex.
    const char *read_tagged;
    void (*mend)(Value *value, GString *scratch); // turns the driver's text into that of a form
    bool binds_doubles;                           // as text, they would lose digits

    // Queries of the catalog. <database_name> and <table_name> are literals.
    const char *tables;       // database, table, bytes
    const char *columns;      // see Fact. No row if the table is missing
    const char *foreign_keys; // a row for each column, in order: the key's name, then database,
                              // table and column of the child, and the same of the parent.
    // It needs `row_at`, `suspend_keys` and `resume_keys`
    const char *hindrance;    // a row with the reason, if the database is not to be used
    const char *own_database; // the connection's, or null; only if it can reach others too
    const char *has_database; // a row if it does

    // Queries that tell whether a source's rows are the target's own.
    const char *identity; // equal on two connections that see the same tables
    // For each server that this one replicates: a mark, and then the database and table that it
    // feeds, unless that is all. In the order of the marks.
    const char *upstream;
    // A row if <mark> may be this server's: how a source with it is related, and perhaps advice.
    const char *is_upstream;
    const char *relatives;  // the database and name of each table that shares rows with the table
    const char *under_view; // a row if any view may read the table

    // Reading.
    const char *begin_reading; // the transaction's first statement
    const char *moment;        // gives the time
    const char *pin_moment;    // makes <moment> the time for this connection
    const char *row_at;        // after ORDER BY: the one row that follows <skipped> others
    const char *top; // after SELECT: one row, for an engine with no `row_at` to divide a table by
    // Only if the driver holds a whole result in memory: gives each row of <query> as a result of
    // its own. <fields> names its columns, each after "dmfs_row.". Such an engine's tables are read
    // in pages, with LIMIT, GREATEST and OCTET_LENGTH.
    const char *walk;

    // Writing.
    const char *lock;            // keeps the definition of <table> as it is; outwaits a `load`
    const char *insert;          // <table>, <columns>; VALUES or SELECT follows
    const char *update;          // <table> t from <stage> s, with <set> and <match>
    const char *set;             // one part of <set>, for <column>
    const char *create_database; // <database>
    const char *create_table;    // <table>, <map>, <declarations>
    const char *in_map;          // gives that <map> from a <name>
    const char *stage_name;      // of a temporary table <name>, for a table of <database>
    const char *create_stage;    // a temporary <stage> with <columns> of <table>, and its <key>
    const char *drop_stage;      // <stage>
    const char *counters;        // a query for statements that move <table_name>'s sequences on
    const char *in_utc, *in_own_zone; // set the time zone, if an instant is written without its own
    const char *local_clocks; // its columns that would get the time in that zone by themselves
    const char *suspend_keys; // foreign keys neither check nor cascade, until
    const char *resume_keys;  // this
    bool hides_keys;          // those of tables on which the user has no right; see mariadb_keys.h
    bool has_savepoints;
    bool takes_arrays; // of parameters
    // Only if CREATE TABLE commits by itself. A new table is then filled under another name.
    const char *rename;    // <stage> to <table>
    const char *claim;     // <table_name> is this connection's, for as long as that lasts
    const char *abandoned; // the database and name of each table like <table_name> with no claim
} Dialect;

extern const Dialect MARIADB, POSTGRESQL, SQLITE, TERADATA;

const Dialect *dialect_of_kind(const char *kind);
const Dialect *dialect_find(const char *name, GError **error);
void dialects_append_options(GString *out);

// Replaces each <name> in the template. Names and their texts follow in pairs, and then NULL.
void template_append(GString *out, const char *template, ...) G_GNUC_NULL_TERMINATED;
char *template_fill(const char *template, ...) G_GNUC_NULL_TERMINATED;

// These are interned.
const char *dialect_quote(const Dialect *dialect, const char *name);
const char *dialect_qualify(const Dialect *dialect, const char *database, const char *table);
const char *dialect_literal(const Dialect *dialect, const char *text);
// False for a value that has no literal.
bool dialect_append_value(const Dialect *dialect, const Value *value, GString *out);
void hex_append(GString *out, const char *bytes, size_t length);
