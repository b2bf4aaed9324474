// Finds out whether a MariaDB table has foreign keys from tables that the user may not see.
//
// The catalog leaves those out. But LOCK TABLES opens every table that a change could involve, and
// the session's status counts them. If the known keys explain that number, there is no other.
#pragma once

#include "engine/movers/odbc/connection.h"
#include "engine/movers/odbc/outline.h"

// Notes that number as "involved", for each passage that could take a parent from an unseen row.
bool mariadb_keys_note(Connection *target, const Outline *outline, GError **error);
// Outside a transaction. It does nothing for a passage without that note.
bool mariadb_keys_check(Connection *target, const Passage *passage, GError **error);
