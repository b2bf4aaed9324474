// Reads tdload's output, and judges whether every row arrived.
#include "engine/movers/tdload/outcome.h"

#include "engine/base/text.h"
#include "engine/movers/common/reply.h"

#include <sys/wait.h>

enum {
    EXIT_WITH_WARNINGS = 4,
};

static const struct {
    const char *pattern;
    TallyKind tally;
} COUNTS[] = {
    {"Total Rows Exported: *(\\d+)", TALLY_READ},
    {"(?:Total Rows Applied|Rows Inserted): *(\\d+)", TALLY_WRITTEN},
    {"Rows in Error Table(?: \\d)?: *(\\d+)", TALLY_REJECTED},
    {"Total Duplicate Rows: *(\\d+)", TALLY_DUPLICATE},
};

// The errors with which a system turns a job away at its start.
static const struct {
    const char *code;
    const char *advice;
} ADVICE[] = {
    {"error 2633", "; the target runs too many load tasks, so lower its slot limit"},
    {"error 3130", "; there are too many sessions, so lower the system's max_sessions"},
};

static bool matches(const char *pattern, const char *line, int64_t *number)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, line, 0, &match))
        return false;
    g_autofree char *digits = g_match_info_fetch(match, 1);
    if (number)
        *number = g_ascii_strtoll(digits, NULL, 10);
    return true;
}

void outcome_read_line(Outcome *outcome, const char *line)
{
    for (size_t i = 0; i < G_N_ELEMENTS(COUNTS); i++) {
        int64_t rows = 0;
        if (matches(COUNTS[i].pattern, line, &rows)) {
            int64_t *sum = &outcome->rows[COUNTS[i].tally];
            *sum += MIN(rows, INT64_MAX - *sum);
            outcome->is_reported[COUNTS[i].tally] = true;
        }
    }
    if (matches("^\\$(LOAD|UPDATE)\\b|Transporter (Load|Update) Operator", line, NULL))
        outcome->uses_restricted_operator = true;
    if (matches("entering Acquisition Phase", line, NULL))
        outcome->phase = MAX(outcome->phase, LOAD_ACQUIRING);
    if (matches("entering Application Phase", line, NULL))
        outcome->phase = LOAD_APPLYING;
    // TPT18046 follows an error that the job was told to ignore, such as no work table to drop.
    if (strstr(line, "TPT18046"))
        *outcome->first_error = '\0';
    else if (!*outcome->first_error && matches("TPT\\d+:|RDBMS error", line, NULL))
        g_strlcpy(outcome->first_error, line, sizeof outcome->first_error);
}

static const char *find_advice(const Outcome *outcome)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ADVICE); i++) {
        if (strcasestr(outcome->first_error, ADVICE[i].code))
            return ADVICE[i].advice;
    }
    return NULL;
}

bool outcome_was_turned_away(const Outcome *outcome, int wait_status)
{
    return !outcome_is_finished(wait_status) && outcome->phase == LOAD_NOT_BEGUN &&
           find_advice(outcome);
}

static bool refuse_status(const Outcome *outcome, int wait_status, GError **error)
{
    const char *phase = outcome->phase == LOAD_ACQUIRING ? " in its acquisition phase" : "";
    if (!WIFEXITED(wait_status))
        return REFUSE(error, EIO, "tdload was ended by signal %d%s", WTERMSIG(wait_status), phase);
    const char *advice = find_advice(outcome) ?: "";
    return REFUSE(error, EIO, "tdload ended with status %d%s: %s%s", WEXITSTATUS(wait_status),
                  phase, *outcome->first_error ? outcome->first_error : "see the job's log",
                  advice);
}

bool outcome_is_finished(int wait_status)
{
    return wait_status == 0 ||
           (WIFEXITED(wait_status) && WEXITSTATUS(wait_status) == EXIT_WITH_WARNINGS);
}

bool outcome_has_counts(const Outcome *outcome)
{
    return outcome->is_reported[TALLY_READ] && outcome->is_reported[TALLY_WRITTEN];
}

bool outcome_judge(const Outcome *outcome, int wait_status, GError **error)
{
    if (!outcome_is_finished(wait_status))
        return refuse_status(outcome, wait_status, error);

    const int64_t *rows = outcome->rows;
    if (rows[TALLY_REJECTED] > 0)
        return REFUSE(error, EIO, "the target rejected %s rows; they are in its error tables",
                      text_number(rows[TALLY_REJECTED]).text);
    if (rows[TALLY_DUPLICATE] > 0)
        return REFUSE(error, EIO,
                      "the Load operator dropped %s duplicate rows; set multiset to yes",
                      text_number(rows[TALLY_DUPLICATE]).text);
    if (outcome_has_counts(outcome))
        return rows[TALLY_READ] == rows[TALLY_WRITTEN] ||
               REFUSE(error, EIO, "the source gave %s rows, but the target took %s",
                      text_number(rows[TALLY_READ]).text, text_number(rows[TALLY_WRITTEN]).text);
    if (wait_status != 0)
        return REFUSE(error, EIO,
                      "tdload ended with warnings, and without the row counts that would show "
                      "them harmless; see the job's log");
    reply_log("tdload succeeded, but printed no row counts to compare, so dmfs counts the rows");
    return true;
}
