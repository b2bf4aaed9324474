// The SQL that writes one table's patch, as parts of a statement that may write others too.
#pragma once

#include "engine/movers/postgres/group.h"

// The columns of a table's row in the statement's result.
typedef enum {
    COUNT_PLACE,
    COUNT_DELETED,
    COUNT_CHANGED,
    COUNT_MISSED, // updated, and still not as on the source
    COUNT_ADDED,
    COUNT_ANALYZED, // the rows that the table had when it was last analyzed
    COUNT_COLUMNS,
} CountColumn;

typedef struct {
    GString *parts;  // common table expressions
    GString *counts; // rows of VALUES
} PatchStatement;

// Updates and inserts. The surplus is deleted before that, if `deletes` says so.
void writing_append(PatchStatement *statement, const Group *group, guint place, bool deletes);
void writing_append_deletion(PatchStatement *statement, const Group *group, guint place);
