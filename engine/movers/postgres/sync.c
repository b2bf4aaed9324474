// The mode sync: chooses whether a table is kept, patched or replaced.
#include "engine/movers/postgres/sync.h"

#include "engine/base/text.h"
#include "engine/movers/common/reply.h"
#include "engine/movers/postgres/delta.h"
#include "engine/movers/postgres/memory.h"
#include "engine/movers/postgres/survey.h"

enum {
    // To write a row into indexes that stay takes about eight times as long as to replace it. But
    // replacing makes readers wait, which a moment's gain is not worth.
    PATCH_COST = 8,
    FEW_ROWS = 1000,
    SOME_ROWS = 10000,
    SAMPLE_ROWS = 20000,
    SMALLEST_SAMPLE_SHARE = 10, // one row in so many, or counting them all is as good
};

typedef enum {
    WAY_KEEP,
    WAY_PATCH,
    WAY_REPLACE,
} Way;

typedef struct {
    const Arrival *arrival;
    SessionPair *sessions;
    const json_t *systems;
    Sides sides;
    json_t *surveys;
    bool trusts;
    Way way;
} Choice;

static bool is_much(int64_t changed, int64_t rows)
{
    return changed >= SOME_ROWS ? changed * PATCH_COST > rows
                                : changed >= FEW_ROWS && changed * 2 > rows;
}

static int64_t count(const Choice *choice, Side side, SurveyCount which)
{
    return survey_count(choice->surveys, side, which);
}

static int64_t larger(const Choice *choice, SurveyCount which)
{
    return MAX(count(choice, SIDE_SOURCE, which), count(choice, SIDE_TARGET, which));
}

static bool has_key(const Choice *choice)
{
    return recipe_has(choice->arrival->recipe, PART_KEY);
}

// These two are always true.
static bool replace(Choice *choice, const char *reason)
{
    reply_log("is replaced, as %s", reason);
    choice->way = WAY_REPLACE;
    return true;
}

static bool mend(Choice *choice)
{
    if (choice->arrival->recipe->bars_patches)
        return replace(choice, "it differs, has no replica identity, and may be published");
    if (!has_key(choice) && larger(choice, SURVEY_ROWS) >= SOME_ROWS)
        return replace(choice, "it differs and has no key");
    if (!has_key(choice))
        reply_log("has every row replaced, as it differs and has no key");
    choice->way = WAY_PATCH;
    return true;
}

static bool connect_sides(Choice *choice, GError **error)
{
    if (!pair_ensure(choice->sessions, choice->systems, error))
        return false;
    choice->sides.sessions = *choice->sessions;
    return true;
}

// A failure shows when the question is finished.
static void read_answer(Session *session, json_t *surveys)
{
    char *line = NULL;
    while (PQgetCopyData(session->connection, &line, false) > 0) {
        json_object_set_new(surveys, side_name(session->side), json_loads(line, 0, NULL));
        PQfreemem(line);
    }
}

// An object with a survey under the name of each side.
static json_t *take_surveys(const Sides *sides, const SurveyOptions *options, GError **error)
{
    g_autofree char *of_source = survey_columns(sides, options, SIDE_SOURCE);
    g_autofree char *of_target = survey_columns(sides, options, SIDE_TARGET);
    const RowQuestion question = {{[SIDE_SOURCE] = of_source, [SIDE_TARGET] = of_target},
                                  .filter = options->is_of_new_table ? "false" : NULL,
                                  .percent = options->percent};
    if (!question_ask(sides, &question, error))
        return NULL;
    g_autoptr(json_t) surveys = json_object();
    if (of_source)
        read_answer(sides->sessions.source, surveys);
    if (of_target)
        read_answer(sides->sessions.target, surveys);
    return question_finish(sides, &question, error) ? g_steal_pointer(&surveys) : NULL;
}

static bool survey(Choice *choice, SurveyOptions options, GError **error)
{
    options.wants_checksum = choice->arrival->task.wants_checksum && !options.is_of_new_table;
    json_decref(choice->surveys);
    choice->surveys =
        connect_sides(choice, error) ? take_surveys(&choice->sides, &options, error) : NULL;
    return choice->surveys != NULL;
}

static bool estimate_changes(Choice *choice, int64_t *changed, GError **error)
{
    g_autofree char *sample = sql_format("pg_catalog.hashint8(%s) & 63 = 0",
                                         recipe_sql(choice->arrival->recipe, PART_KEY_NUMBER));
    g_auto(Delta) delta = {0};
    if (!connect_sides(choice, error) || !delta_compare(&delta, &choice->sides, sample, error))
        return false;
    const double share = !delta_is_whole(&delta)
                             ? 1
                             : (double)(delta.wanted.length + delta.surplus.length) /
                                   (double)MAX(delta.rows[SIDE_SOURCE] + delta.surplus.length, 1);
    *changed = (int64_t)(share * (double)larger(choice, SURVEY_ROWS));
    return true;
}

static bool compare(Choice *choice, const char *doubt, GError **error)
{
    const int64_t rows = larger(choice, SURVEY_ROWS);
    if (!recipe_has(choice->arrival->recipe, PART_ROW_HASH)) {
        reply_log("has every row written, as the target has columns of its own and %s", doubt);
        return rows >= FEW_ROWS ? replace(choice, "that is quicker") : mend(choice);
    }
    reply_log("is compared row by row, as %s", doubt);
    int64_t changed = 0;
    if (has_key(choice) && rows >= FEW_ROWS && !estimate_changes(choice, &changed, error))
        return false;
    if (is_much(changed, rows))
        return replace(choice, "much of it differs");
    if (changed > 0 ||
        count(choice, SIDE_SOURCE, SURVEY_ROWS) != count(choice, SIDE_TARGET, SURVEY_ROWS))
        return mend(choice);
    if (!survey(choice, (SurveyOptions){.wants_digest = true}, error))
        return false;
    const json_t *source = json_object_get(choice->surveys, "source");
    const json_t *target = json_object_get(choice->surveys, "target");
    return (count(choice, SIDE_SOURCE, SURVEY_ROWS) == count(choice, SIDE_TARGET, SURVEY_ROWS) &&
            json_equal(json_object_get(source, "digest"), json_object_get(target, "digest"))) ||
           mend(choice);
}

static const char *doubt_beforehand(const Arrival *arrival)
{
    if (recipe_has(arrival->recipe, PART_DOUBT))
        return recipe_sql(arrival->recipe, PART_DOUBT);
    if (arrival->task.wants_checksum)
        return "verify is checksum";
    return json_is_object(arrival->task.memory) ? NULL : "no earlier sync is remembered";
}

static bool has_lost_rows(const Arrival *arrival)
{
    return arrival->recipe->deletions != field_number(arrival->task.memory, "deletions");
}

// To find deleted rows, a patch goes through all the keys of both sides, and so counts the rows
// too. If a sample shows that little has changed, they need not be counted twice.
static bool choose_by_sample(Choice *choice, GError **error)
{
    const json_t *memory = choice->arrival->task.memory;
    const int64_t rows = field_number(memory, "rows");
    const int64_t share = rows / SAMPLE_ROWS;
    if (choice->surveys || share < SMALLEST_SAMPLE_SHARE || !has_key(choice) ||
        !has_lost_rows(choice->arrival) || choice->arrival->recipe->bars_patches)
        return true;
    g_autofree char *percent = sql_format("100.0 / %s", text_number(share).text);
    if (!survey(choice, (SurveyOptions){.memory = memory, .percent = percent}, error))
        return false;
    surveys_scale(choice->surveys, share);
    const int64_t deleted = choice->arrival->recipe->deletions - field_number(memory, "deletions");
    const int64_t fewest =
        MIN(count(choice, SIDE_SOURCE, SURVEY_ROWS), count(choice, SIDE_TARGET, SURVEY_ROWS));
    // A sample tells the number of rows only to within a fifth.
    choice->trusts = !surveys_doubt(choice->surveys, memory) && deleted > 0 &&
                     !is_much(2 * (deleted + larger(choice, SURVEY_SUSPECTS)), rows) &&
                     fewest > rows - rows / 4;
    if (!choice->trusts)
        g_clear_pointer(&choice->surveys, json_decref);
    return true;
}

static bool choose(Choice *choice, GError **error)
{
    const Arrival *arrival = choice->arrival;
    const json_t *memory = arrival->task.memory;
    choice->surveys = json_loads(recipe_sql(arrival->recipe, PART_SURVEYS), 0, NULL);
    choice->way = WAY_KEEP;
    if (arrival->recipe->is_untouched)
        return true;
    if (arrival->recipe->creates_table) {
        choice->way = WAY_REPLACE;
        return choice->surveys || recipe_has(arrival->recipe, PART_DOUBT) ||
               survey(choice, (SurveyOptions){.is_of_new_table = true}, error);
    }
    const char *doubt = doubt_beforehand(arrival);
    if (!doubt && !choose_by_sample(choice, error))
        return false;
    if (choice->trusts)
        return mend(choice);
    if (!choice->surveys &&
        !survey(choice, (SurveyOptions){.memory = doubt ? NULL : memory}, error))
        return false;
    doubt = doubt ?: surveys_doubt(choice->surveys, memory);

    const int64_t rows = larger(choice, SURVEY_ROWS);
    const int64_t gap = rows - MIN(count(choice, SIDE_SOURCE, SURVEY_ROWS),
                                   count(choice, SIDE_TARGET, SURVEY_ROWS));
    if (is_much(MAX(gap, doubt ? 0 : larger(choice, SURVEY_FRESH)), rows))
        return replace(choice, "much of it has changed");
    if (doubt)
        return compare(choice, doubt, error);
    if (surveys_show_no_change(choice->surveys, memory))
        return true;
    if (!has_key(choice))
        return gap > 0 ? mend(choice) : compare(choice, "it has no key", error);
    if (is_much(larger(choice, SURVEY_SUSPECTS), rows))
        return compare(choice, "an older transaction was open at the last sync", error);
    choice->trusts = true;
    return mend(choice);
}

json_t *sync_choose(const Arrival *arrival, SessionPair *sessions, const json_t *systems,
                    const json_t *context, GError **error)
{
    g_autofree char *lock =
        sql_format("LOCK %s IN ACCESS SHARE MODE", recipe_sql(arrival->recipe, PART_TARGET));
    for (bool was_busy = false;; was_busy = true) {
        if (was_busy &&
            (!pair_ensure(sessions, systems, error) || !locks_run(sessions->target, lock, error)))
            return NULL;
        g_autoptr(GError) failure = NULL;
        Choice choice = {arrival, sessions, systems,
                         .sides.transfer = {arrival->recipe, .context = context}};
        if (choose(&choice, &failure))
            return json_pack("{si so* sb sb}", "way", choice.way, "surveys", choice.surveys,
                             "trusts", choice.trusts, "calls_roll",
                             has_lost_rows(arrival) || larger(&choice, SURVEY_ROWS) < SOME_ROWS);
        json_decref(choice.surveys);
        if (failure->code != ERROR_BUSY) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
        pair_close(sessions);
    }
}

void sync_adopt(Arrival *arrival, json_t *plan)
{
    static const RecipePart OF_STAGE[] = {PART_STAGE, PART_INSERT};
    static const RecipePart OF_WRITING[] = {PART_CHECK_TARGET, PART_BEFORE_ROWS, PART_AFTER_ROWS};
    Recipe *recipe = arrival->recipe;
    arrival->plan = json_is_object(plan) ? plan : NULL;
    if (!arrival->plan || field_number(plan, "way") == WAY_REPLACE)
        return;
    const json_t *source = arrival_survey(arrival, SIDE_SOURCE);
    arrival->task.mode = TASK_MERGE;
    arrival->is_kept = field_number(plan, "way") == WAY_KEEP;
    arrival->sent =
        (Tally){survey_count(json_object_get(plan, "surveys"), SIDE_SOURCE, SURVEY_ROWS),
                g_ascii_strtoull(field_text(source, "checksum") ?: "", NULL, 10)};
    recipe->is_fetched = false;
    recipe->streams = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(OF_STAGE); i++)
        g_string_truncate(recipe->sql[OF_STAGE[i]], 0);
    if (!arrival->is_kept)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(OF_WRITING); i++)
        g_string_truncate(recipe->sql[OF_WRITING[i]], 0);
    memory_note(arrival, arrival_survey(arrival, SIDE_TARGET), NULL);
}

static bool could_be_patched(const Arrival *arrival)
{
    return arrival->plan && arrival->task.mode == TASK_REPLACE && !arrival->recipe->creates_table &&
           !arrival->recipe->bars_patches;
}

void syncs_reconsider(const GPtrArray *group)
{
    int64_t rows = 0, replaced = 0;
    for (guint i = 0; i < group->len; i++) {
        const Arrival *arrival = group->pdata[i];
        const json_t *surveys = json_object_get(arrival->plan, "surveys");
        const int64_t own = MAX(survey_count(surveys, SIDE_SOURCE, SURVEY_ROWS),
                                survey_count(surveys, SIDE_TARGET, SURVEY_ROWS));
        rows += own;
        replaced += could_be_patched(arrival) ? own : 0;
    }
    for (guint i = 0; i < group->len && replaced * PATCH_COST <= rows; i++) {
        Arrival *arrival = group->pdata[i];
        if (!could_be_patched(arrival))
            continue;
        reply_log("%s is patched after all, as it is small beside the tables that are tied to it",
                  arrival->task.object);
        json_object_set_new(arrival->plan, "way", json_integer(WAY_PATCH));
        sync_adopt(arrival, arrival->plan);
    }
}
