// One stream: passes rows from a COPY on the source to a COPY on the target, in flat memory.
#pragma once

#include "engine/movers/postgres/feeder.h"
#include "engine/movers/postgres/intake.h"

typedef struct {
    const Recipe *recipe;
    const json_t *context;
    const char *filter; // or NULL: a condition of the mover's own for the rows
    // The source's transaction goes on to further queries, and the caller ends it; see unchanged.h.
    bool stays_open;
} Transfer;

// Reads the pages of one of the recipe's streams, and adds their rows to `sent`. After a failure
// the session is of no more use.
bool relay_run(const Transfer *transfer, int64_t stream, Session *source, Intake *intake,
               Tally *sent, GError **error);

// For those who read the rows themselves: starts the COPY of one stream.
bool relay_ask(const Transfer *transfer, int64_t stream, Session *source, GError **error);
// The same for a query of the caller's, which may have the recipe's `where`. If it is not
// patient, a lock fails it with ERROR_BUSY.
bool relay_ask_query(const Transfer *transfer, const char *query, const char *options,
                     Session *source, bool is_patient, GError **error);
// After the last row: sees that they were the snapshot's, and adds their count to `rows`, if given.
bool relay_confirm(const Transfer *transfer, Session *source, int64_t *rows, GError **error);

// For a Feeder: takes one row in COPY's text format.
bool relay_feed(Relay *relay, const char *row, size_t length, GError **error);
