// Creates a missing table through ODBC, so that it appears with all its rows or not at all.
//
// Where CREATE TABLE commits by itself, the table is filled under another name and then renamed.
#pragma once

#include "engine/movers/odbc/connection.h"
#include "engine/movers/odbc/layout.h"

#define STAGE_PREFIX "dmfs_stage_"

// Interned. It is unique, and not quoted.
const char *creation_name_stage(void);
bool creation_is_stage(const char *name);

// Gives the quoted name under which the table is to be filled, and begins the transaction for that.
// `map` may be NULL.
const char *creation_begin(Connection *target, const Layout *layout, const char *map,
                           GError **error);
// In place of connection_commit.
bool creation_commit(Connection *target, const Layout *layout, const char *filled, GError **error);
// After a failure.
void creation_abandon(Connection *target, const Layout *layout, const char *filled);

// Drops the tables that killed movers have left half filled. A failure is logged.
void creations_sweep(Connection *target);
