// Builds SQL in which names and values stay text.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Like PostgreSQL's format(): every argument is a string, %I quotes a name, %L quotes a value
// and %s is taken as it is. Sessions pin the settings that this quoting relies on.
void sql_append(GString *out, const char *format, ...);
void sql_append_list(GString *out, const char *format, va_list arguments);
char *sql_format(const char *format, ...);
// Between two of `quote`, which is doubled inside.
void sql_append_quoted(GString *out, const char *text, char quote);
// Appends the separator, unless `out` is empty.
GString *sql_separate(GString *out, const char *separator);
// Joins it to the condition with AND, unless it is NULL or empty.
void sql_append_term(GString *condition, const char *term);

// Among `count` structures of that size, each of which starts with its name: the one with this
// name, or else the only one whose name differs just in letter case.
void *sql_find_name(const void *array, size_t count, size_t size, const char *name);

// One lasting copy of each text, so that equal texts are equal pointers.
const char *intern(const char *text);
// "schema"."name", exactly as pg_dump --quote-all-identifiers writes it. Interned.
const char *sql_qualify(const char *schema, const char *name);
