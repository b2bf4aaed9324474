// One run of tdload.
#pragma once

#include "engine/movers/tdload/outcome.h"
#include "engine/movers/tdload/variables.h"

typedef struct {
    Load load;
    Outcome outcome;
    char *command;           // of tdload, once that has been started
    bool is_direct;          // tdload writes to the real table
    bool has_touched_target; // rows may have reached the real table
    bool may_leave_rows;     // and a failure does not take them back
    bool is_resumable;       // it broke off while applying, so its files must stay
} TdloadTransfer;

// Loads the rows into that table of the target's database.
bool transfer_run(TdloadTransfer *transfer, const char *table, GError **error);
// The rows that it has read.
bool transfer_count_source(const TdloadTransfer *transfer, int64_t *rows, GError **error);
// Whether tdload was left to be ended with this process.
bool transfer_lacks_slot(const TdloadTransfer *transfer);
