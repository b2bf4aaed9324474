// Makes a table on the target from the source's definition.
#pragma once

#include "engine/movers/tdload/variables.h"

// The CREATE TABLE that makes one like the task's source under that quoted name.
char *definition_read(const Load *load, const char *name, GError **error);
// The same definition, but its identity `column` starts past the numbers that are in that column of
// the target's quoted `table`.
char *definition_renumber(const Load *load, const char *definition, const char *column,
                          const char *table, GError **error);
// What follows the name of a new table to put it into the task's map. It may be empty.
const char *definition_map(const Load *load);
