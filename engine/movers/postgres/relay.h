// One stream: passes rows from a COPY on the source to a COPY on the target, in flat memory.
#pragma once

#include "engine/movers/postgres/pair.h"
#include "engine/movers/postgres/recipe.h"

typedef struct {
    const Recipe *recipe;
    const char *snapshot;
    const char *where; // NULL for all rows
} Transfer;

// Copies the pages of one of the recipe's streams. On the target it opens a transaction, runs
// `preamble`, and leaves a transaction open; only rows for a stage may be committed before that.
// After a failure the sessions are of no more use.
bool relay_run(const Transfer *transfer, int64_t stream, SessionPair sessions, const char *preamble,
               int64_t *rows, GError **error);

// Progress is counted over all streams of the process.
void relay_progress_reset(void);
void relay_progress_report(void);
