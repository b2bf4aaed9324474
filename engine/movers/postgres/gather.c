// Gathers the patch of a table that is synced, under the lock that keeps other writers out of it.
#include "engine/movers/postgres/gather.h"

#include "engine/base/text.h"
#include "engine/movers/common/progress.h"
#include "engine/movers/common/reply.h"
#include "engine/movers/postgres/literal.h"
#include "engine/movers/postgres/patch.h"
#include "engine/movers/postgres/roll.h"
#include "engine/movers/postgres/survey.h"

enum {
    MOST_KEPT_BYTES = 1 << 20, // of rows and keys, in the statements of a whole group
    LITERAL_BYTES = 64 << 10,
    LITERAL_ROWS = 300,
    LISTED_ROW_BYTES = 40, // at most, for its number and its ctid
};

typedef struct {
    Group *group;
    Arrival *arrival;
    const Sides *sides;
    const char *stage;    // its name, in case it is needed
    const json_t *memory; // NULL unless it is trusted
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
    return session_send(gathering->group->target, script, error);
}

// Adds the source's rows that pass the filter to the stage.
static bool fetch_rows(Gathering *gathering, const char *filter, GError **error)
{
    Transfer transfer = gathering->sides->transfer;
    transfer.filter = filter;
    g_autoptr(Intake) intake = intake_new_patch(gathering->group->target, gathering->arrival);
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
    g_autoptr(PGresult) answer = session_query(gathering->group->target, error, "%s", script);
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
        !session_run(gathering->group->target, error, "TRUNCATE %s", arrival->patch.stage))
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
        gathering->group->target, error,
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

// Gives a copy that lasts for the group's attempt.
static const char *keep(const Gathering *gathering, const char *sql)
{
    gathering->group->kept_bytes += strlen(sql);
    return g_string_chunk_insert(gathering->group->kept, sql);
}

static size_t room_left(const Gathering *gathering)
{
    return MOST_KEPT_BYTES - MIN(gathering->group->kept_bytes, MOST_KEPT_BYTES);
}

static bool fetch_few(Gathering *gathering, RowList *wanted, GError **error)
{
    RowPatch *patch = &gathering->arrival->patch;
    g_autofree char *filter = row_list_take_condition(wanted, gathering->arrival->recipe, error);
    g_autoptr(GString) literal = g_string_new(NULL);
    if (!filter || !literal_fetch(literal, gathering->sides, filter, wanted->length,
                                  MIN(LITERAL_BYTES, room_left(gathering)), error))
        return false;
    if (literal->len == 0)
        return fetch_rows(gathering, filter, error);
    patch->stage = keep(gathering, literal->str);
    patch->is_literal = true;
    gathering->staged = wanted->length;
    progress_add((int64_t)literal->len);
    return true;
}

static bool fetch_wanted(Gathering *gathering, RowList *wanted, GError **error)
{
    if (!gathering->has_stage && wanted->length <= LITERAL_ROWS &&
        recipe_has(gathering->arrival->recipe, PART_ROW_TEXT))
        return fetch_few(gathering, wanted, error);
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
    Session *target = gathering->group->target;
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
    const bool is_short =
        surplus->length <= MIN(ROWS_AT_ONCE, (int64_t)room_left(gathering) / LISTED_ROW_BYTES);
    g_autofree char *condition = is_short ? row_list_take_condition(surplus, arrival->recipe, error)
                                          : stage_surplus(gathering, surplus, error);
    arrival->patch.surplus = condition ? keep(gathering, condition) : NULL;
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

bool gather_patch(Group *group, guint place, const Sides *sides, GError **error)
{
    Arrival *arrival = group_arrival(group, place);
    const Recipe *recipe = arrival->recipe;
    Gathering gathering = {group, arrival, sides,
                           .memory = arrival->is_trusted ? arrival->task.memory : NULL};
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
    return arrival->patch.is_literal ||
           ((gathering.has_stage ||
             (ready_stage(&gathering, error) && session_await(group->target, NULL, error))) &&
            session_run(group->target, error, EMPTY_PATH));
}
