// Asks the source and the target about their rows of one table, both at once.
#pragma once

#include "engine/movers/postgres/pair.h"
#include "engine/movers/postgres/relay.h"

typedef struct {
    SessionPair sessions;
    Transfer transfer;
    bool holds_target; // so a lock on the source is not waited for
} Sides;

typedef struct {
    const char *columns[SIDE_COUNT]; // NULL leaves that side out
    const char *filter;              // or NULL
    const char *order;               // the same
    const char *percent;             // the same: of the pages, as a sample
    bool is_binary;
    bool is_paged[SIDE_COUNT]; // the columns are aggregates, over a few hundred pages at a time
} RowQuestion;

// For a table that has ctids, and no `where`.
bool question_can_page(const Sides *sides, Side side);
// Each side that is asked is then in a COPY of its answer. After a failure, the sessions are of no
// more use; ERROR_BUSY means that one of the tables is locked.
bool question_ask(const Sides *sides, const RowQuestion *question, GError **error);
// After both answers have been read to their ends.
bool question_finish(const Sides *sides, const RowQuestion *question, GError **error);
