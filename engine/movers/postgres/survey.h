// Counts a table's rows on each side, and how many may have been written since the last sync.
//
// A row holds the number of the transaction that wrote it. Every transaction below a snapshot's
// horizon had ended by then, its subtransactions too, so a row with such a number was there, as it
// is now. Any other row is a suspect, and so is each row of a partition that was attached since.
// That holds only while the server lives, as one that is restored or recovers gives out the same
// numbers again.
//
// A survey is a JSON object, and a memory is {"source": SURVEY, "target": SURVEY, "rows": COUNT},
// with the source's `deletions` too:
//   life, definition   texts that must be the same for the numbers to mean anything
//   horizon, next      the snapshot's oldest open transaction, and the first that it cannot see
//   own                on the target: transactions at or past the horizon that were a sync's
//   counts             an array; see SurveyCount
//   digest, checksum   sums of the rows' hashes, where they were asked for
#pragma once

#include "engine/movers/postgres/question.h"

typedef enum {
    SURVEY_ROWS,
    SURVEY_SUSPECTS,
    SURVEY_FRESH, // suspects that are surely newer than the memory
} SurveyCount;

// A table on one side.
typedef struct {
    const char *table;
    const char *terms;    // see PART_TERMS
    const json_t *memory; // without it, there are no suspects
    Side side;
    bool is_partitioned;
    bool skips_rows;
    bool is_asked_by_writer; // in a transaction that has a number
} SurveySubject;

SurveySubject subject_of(const Sides *sides, Side side, const json_t *memory);
// Appends the condition that a row is a suspect.
void subject_append_suspicion(GString *out, const SurveySubject *subject);
// A script for the surveys of any number of tables on one side. Each row has a place in the array,
// and a survey. A table that was truncated or rewritten after the snapshot has no row.
char *subjects_ask(const SurveySubject *subjects, guint count);
json_t *subjects_answer(const PGresult *result, int row, guint *place);

typedef struct {
    const json_t *memory;
    bool is_of_new_table; // so only the source is asked, and not for its rows
    const char *percent;  // or NULL: only so many of the pages are read
    bool wants_digest;
    bool wants_checksum;
} SurveyOptions;

// What a RowQuestion asks of that side for its survey; NULL if it is not asked.
char *survey_columns(const Sides *sides, const SurveyOptions *options, Side side);
// `surveys` has a survey under the name of each side.
int64_t survey_count(const json_t *surveys, Side side, SurveyCount count);
void surveys_scale(json_t *surveys, int64_t factor);
// Why the earlier survey of one side says nothing about it now, or NULL.
const char *survey_doubt(const json_t *now, const json_t *then);
// Why the memory says nothing about the sides that were surveyed, or NULL. Interned.
const char *surveys_doubt(const json_t *surveys, const json_t *memory);
// Whether both sides are as the memory has them.
bool surveys_show_no_change(const json_t *surveys, const json_t *memory);
// Whether that side has just the rows that it had then.
bool survey_is_untouched(const json_t *surveys, const json_t *memory, Side side);

// The transactions in which this session writes, as a JSON array.
json_t *survey_own_transactions(Session *target, GError **error);
