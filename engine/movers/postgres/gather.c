// Gathers the patch of a table that is synced, under the lock that keeps other writers out of it.
#include "engine/movers/postgres/gather.h"

#include "engine/base/text.h"
#include "engine/movers/common/progress.h"
#include "engine/movers/common/reply.h"
#include "engine/movers/postgres/numbers.h"
#include "engine/movers/postgres/patch.h"
#include "engine/movers/postgres/roll.h"
#include "engine/movers/postgres/survey.h"

// What the tables of a group may put into their statements, all together and each.
enum {
    MOST_LISTED = 50000,
    MOST_INLINE_BYTES = 4 << 20,
    INLINE_BYTES = 64 << 10,
    INLINE_ROWS = 300,
};

typedef struct {
    Arrival *arrival;
    const Sides *sides;
    Session *target;
    const char *stage;    // its name, in case it is needed
    const json_t *memory; // NULL unless it is trusted
    guint tables;         // in the group
    bool has_stage;
    bool has_suspects;
    int64_t staged;
} Gathering;

// It does not wait for the target, which can do this while the source looks for rows.
static bool ready_stage(Gathering *gathering, GError **error)
{
    const Arrival *arrival = gathering->arrival;
    g_autofree char *script = sql_format(
        gathering->has_stage ? USERS_PATH
                             : EMPTY_PATH "CREATE TABLE %s (%s) ON COMMIT DROP;" USERS_PATH,
        arrival->patch.stage, recipe_sql(arrival->recipe, PART_DECLARATIONS));
    gathering->has_stage = true;
    return session_send(gathering->target, script, error);
}

// Adds the source's rows that pass the filter to the stage.
static bool fetch_rows(Gathering *gathering, const char *filter, GError **error)
{
    Transfer transfer = gathering->sides->transfer;
    transfer.filter = filter;
    g_autoptr(Intake) intake = intake_new_patch(gathering->target, gathering->arrival);
    Tally sent = {0};
    const bool is_fetched =
        ready_stage(gathering, error) &&
        relay_run(&transfer, 0, gathering->sides->sessions.source, intake, &sent, error) &&
        intake_close(intake, sent.rows, error);
    gathering->staged += sent.rows;
    return is_fetched;
}

// Others may have written to the target since its task looked at it.
static json_t *survey_target(const Gathering *gathering, GError **error)
{
    const SurveySubject subject = subject_of(gathering->sides, SIDE_TARGET, gathering->memory);
    g_autofree char *script = subjects_ask(&subject, 1);
    g_autoptr(PGresult) answer = session_query(gathering->target, error, "%s", script);
    if (!answer)
        return NULL;
    json_t *surveys =
        json_pack("{so}", "target", subjects_answer(answer, 0, &(guint){0}) ?: json_object());
    gathering->arrival->patch.old_rows = survey_count(surveys, SIDE_TARGET, SURVEY_ROWS);
    return surveys;
}

static bool fetch_all(Gathering *gathering, GError **error)
{
    Arrival *arrival = gathering->arrival;
    arrival->patch.surplus = "true";
    arrival->patch.spares_staged = true;
    gathering->staged = 0;
    if (gathering->has_stage &&
        !session_run(gathering->target, error, "TRUNCATE %s", arrival->patch.stage))
        return false;
    g_autoptr(json_t) surveys = survey_target(gathering, error);
    if (!surveys || !fetch_rows(gathering, NULL, error))
        return false;
    arrival->sent.rows = gathering->staged;
    return true;
}

static bool fetch_suspects(Gathering *gathering, const json_t *surveys, GError **error)
{
    g_autoptr(GString) suspicion = g_string_new(NULL);
    const SurveySubject subject = subject_of(gathering->sides, SIDE_SOURCE, gathering->memory);
    subject_append_suspicion(suspicion, &subject);
    gathering->has_suspects = true;
    return survey_count(surveys, SIDE_SOURCE, SURVEY_SUSPECTS) == 0 ||
           fetch_rows(gathering, suspicion->str, error);
}

// Suppose that the target is as the source was. If each row that the source has lost since then has
// a staged one in its place, then none was deleted.
static bool has_only_suspects(const Gathering *gathering, bool *has_only, GError **error)
{
    const Arrival *arrival = gathering->arrival;
    const int64_t lost =
        field_number(gathering->memory, "rows") - (arrival->sent.rows - gathering->staged);
    *has_only = lost == 0;
    if (lost <= 0 || lost > gathering->staged)
        return true;
    g_autoptr(PGresult) matched = session_query(
        gathering->target, error,
        PREFER_INDEXES "ANALYZE %s (%s); SELECT pg_catalog.count(*) FROM %s s JOIN %s%s t ON %s",
        arrival->patch.stage, recipe_sql(arrival->recipe, PART_KEY), arrival->patch.stage,
        arrival_only(arrival), recipe_sql(arrival->recipe, PART_TARGET),
        recipe_sql(arrival->recipe, PART_MATCH));
    *has_only = matched && result_number(matched, 0, 0) == lost;
    return matched != NULL;
}

// Where nothing else can have changed, no key need travel, and `is_whole` says so.
static bool gather_suspects(Gathering *gathering, bool *is_whole, GError **error)
{
    const Arrival *arrival = gathering->arrival;
    const json_t *earlier = json_object_get(arrival->plan, "surveys");
    if (field_flag(arrival->plan, "calls_roll") || !arrival->recipe->source_keeps_key ||
        !survey_is_untouched(earlier, gathering->memory, SIDE_TARGET))
        return true;
    if (!fetch_suspects(gathering, earlier, error) ||
        !has_only_suspects(gathering, is_whole, error))
        return false;
    if (!*is_whole)
        return true;
    g_autoptr(json_t) surveys = survey_target(gathering, error);
    *is_whole = surveys && survey_is_untouched(surveys, gathering->memory, SIDE_TARGET);
    return surveys != NULL;
}

// A temporary table costs the target as much as to write a few dozen rows, and several locks. So a
// few rows go into the statement itself. If they prove too long for that, they are staged.
static bool fetch_inline(Gathering *gathering, RowList *wanted, GError **error)
{
    const Recipe *recipe = gathering->arrival->recipe;
    const size_t room = MIN(INLINE_BYTES, MOST_INLINE_BYTES / gathering->tables);
    g_autofree char *filter = row_list_take_condition(wanted, recipe, error);
    const RowQuestion question = {
        {[SIDE_SOURCE] = recipe_sql(recipe, PART_ROW_TEXT)}, filter, .is_binary = true};
    g_autoptr(GString) rows = g_string_new(NULL);
    int64_t count = 0;
    if (!filter || !question_ask(gathering->sides, &question, error))
        return false;
    NumberCopy copy = {.session = gathering->sides->sessions.source};
    for (Bytes fields; number_copy_next(&copy, &fields); count++) {
        const Bytes bytes = bytes_take_field(&fields);
        g_autofree char *row =
            g_strndup((const char *)bytes.next, MIN((size_t)(bytes.end - bytes.next), room));
        if (rows->len <= room)
            sql_append(sql_separate(rows, ","), "%L", row);
    }
    if (!question_finish(gathering->sides, &question, error))
        return false;
    if (rows->len > room)
        return fetch_rows(gathering, filter, error);
    g_autofree char *stage = sql_format("pg_catalog.unnest(ARRAY[%s]::%s[])", rows->str,
                                        recipe_sql(recipe, PART_TARGET));
    // Other rows than were wanted mean that all must be fetched.
    if (count == wanted->length) {
        gathering->arrival->patch.stage = intern(stage);
        gathering->arrival->patch.is_inline = true;
    }
    gathering->staged = count;
    progress_add((int64_t)rows->len);
    return true;
}

static bool fetch_wanted(Gathering *gathering, RowList *wanted, GError **error)
{
    if (!gathering->has_stage && wanted->length <= INLINE_ROWS &&
        recipe_has(gathering->arrival->recipe, PART_ROW_TEXT))
        return fetch_inline(gathering, wanted, error);
    while (wanted->taken < wanted->length) {
        g_autofree char *filter =
            row_list_take_condition(wanted, gathering->arrival->recipe, error);
        if (!filter || !fetch_rows(gathering, filter, error))
            return false;
    }
    return true;
}

// Gives the condition for a list that is too long for a statement.
static char *stage_surplus(const Gathering *gathering, RowList *surplus, GError **error)
{
    Session *target = gathering->target;
    const Arrival *arrival = gathering->arrival;
    g_autofree char *table = sql_format("%s_surplus", gathering->stage);
    if (!session_run(target, error, "CREATE TABLE %s (number pg_catalog.int8) ON COMMIT DROP",
                     table))
        return NULL;
    while (surplus->taken < surplus->length) {
        g_autofree char *numbers = row_list_take_numbers(surplus, error);
        if (!numbers ||
            !session_run(target, error,
                         "INSERT INTO %s SELECT pg_catalog.unnest(%L::pg_catalog.int8[])", table,
                         numbers))
            return NULL;
    }
    return session_run(target, error, "ANALYZE %s", table)
               ? sql_format("%s IN (TABLE %s)", recipe_sql(arrival->recipe, PART_KEY_NUMBER), table)
               : NULL;
}

static bool name_surplus(const Gathering *gathering, RowList *surplus, GError **error)
{
    Arrival *arrival = gathering->arrival;
    if (surplus->length == 0)
        return true;
    const bool is_short = surplus->length <= MIN(ROWS_AT_ONCE, MOST_LISTED / gathering->tables);
    g_autofree char *condition = is_short ? row_list_take_condition(surplus, arrival->recipe, error)
                                          : stage_surplus(gathering, surplus, error);
    arrival->patch.surplus = condition ? intern(condition) : NULL;
    // Two keys may be equal although their numbers are not, as 1.0 and 1.00 are.
    arrival->patch.spares_staged = !arrival->recipe->has_number_index;
    return condition != NULL;
}

static bool gather_delta(Gathering *gathering, GError **error)
{
    Arrival *arrival = gathering->arrival;
    g_auto(Delta) delta = {0};
    const int64_t suspects = gathering->staged;
    if (!(gathering->memory ? roll_call(&delta, gathering->sides, gathering->memory,
                                        gathering->has_suspects, error)
                            : delta_compare(&delta, gathering->sides, NULL, error)))
        return false;
    if (delta_is_whole(&delta) && !fetch_wanted(gathering, &delta.wanted, error))
        return false;
    arrival->sent.rows = delta.rows[SIDE_SOURCE];
    arrival->patch.old_rows = delta.rows[SIDE_TARGET];
    if (delta_is_whole(&delta) && gathering->staged == suspects + delta.wanted.length)
        return name_surplus(gathering, &delta.surplus, error);
    reply_log("%s is sent whole, as its differences could not be listed by their keys",
              arrival->task.object);
    return fetch_all(gathering, error);
}

bool gather_patch(const Group *group, guint place, const Sides *sides, GError **error)
{
    Arrival *arrival = group_arrival(group, place);
    const Recipe *recipe = arrival->recipe;
    Gathering gathering = {arrival, sides, group->target,
                           .memory = arrival->is_trusted ? arrival->task.memory : NULL,
                           .tables = group->arrivals->len};
    g_autofree char *stage = sql_format("pg_temp.dmfs_patch_%s", text_number(place).text);
    gathering.stage = intern(stage);
    arrival->patch = (RowPatch){.stage = gathering.stage};
    bool is_whole = false;
    if (gathering.memory && !gather_suspects(&gathering, &is_whole, error))
        return false;
    const bool can_compare =
        gathering.memory || (recipe_has(recipe, PART_KEY) && recipe_has(recipe, PART_ROW_HASH));
    if (!is_whole && !(can_compare ? gather_delta : fetch_all)(&gathering, error))
        return false;
    return arrival->patch.is_inline ||
           ((gathering.has_stage ||
             (ready_stage(&gathering, error) && session_await(group->target, NULL, error))) &&
            session_run(group->target, error, EMPTY_PATH));
}
