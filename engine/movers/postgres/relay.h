// One stream: passes rows from a COPY on the source to a COPY on the target, in flat memory.
#pragma once

#include "engine/movers/postgres/intake.h"

typedef struct {
    const Recipe *recipe;
    const char *snapshot;
    const char *where; // NULL for all rows
} Transfer;

// Reads the pages of one of the recipe's streams, and adds their rows to `rows`. After a failure
// the session is of no more use.
bool relay_run(const Transfer *transfer, int64_t stream, Session *source, Intake *intake,
               int64_t *rows, GError **error);

// Progress is counted over all streams of the process.
void relay_progress_reset(void);
void relay_progress_report(void);
