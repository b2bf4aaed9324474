// What dmfs remembers of a sync, so that the next can tell which rows are unchanged.
#include "engine/movers/postgres/memory.h"

#include "engine/movers/postgres/survey.h"

enum {
    MOST_OWN = 32,
};

static json_t *recall(const json_t *survey)
{
    return json_pack("{sO sO sO sO}", "life", json_object_get(survey, "life"), "definition",
                     json_object_get(survey, "definition"), "horizon",
                     json_object_get(survey, "horizon"), "next", json_object_get(survey, "next"));
}

// One that is left out makes suspects of its rows, which costs only time.
static void keep_own(json_t *kept, const json_t *own, const json_t *target)
{
    for (size_t i = 0; i < json_array_size(own) && json_array_size(kept) < MOST_OWN; i++) {
        if (json_integer_value(json_array_get(own, i)) >= field_number(target, "horizon"))
            json_array_append(kept, json_array_get(own, i));
    }
}

static json_t *make(const Arrival *arrival, const json_t *target, const json_t *own)
{
    json_t *kept = json_array();
    const json_t *then = json_object_get(arrival->task.memory, "target");
    keep_own(kept, own, target);
    if (!survey_doubt(target, then))
        keep_own(kept, json_object_get(then, "own"), target);
    json_t *of_target = recall(target);
    json_object_set_new(of_target, "own", kept);
    return json_pack("{so so sI sI}", "source", recall(arrival_survey(arrival, SIDE_SOURCE)),
                     "target", of_target, "rows", (json_int_t)arrival->sent.rows, "deletions",
                     (json_int_t)arrival->recipe->deletions);
}

void memory_note(Arrival *arrival, const json_t *target, const json_t *own)
{
    if (!recipe_has(arrival->recipe, PART_DOUBT))
        json_object_set_new(arrival->plan, "memory", make(arrival, target, own));
}

typedef void SurveyTaker(Arrival *arrival, const json_t *target, const json_t *own);

// Surveys the target's tables that pass the test, without their rows.
static bool survey_targets(const Group *group, bool (*test)(const Arrival *), SurveyTaker *take,
                           GError **error)
{
    g_autoptr(GPtrArray) arrivals = g_ptr_array_new();
    g_autoptr(GArray) subjects = g_array_new(false, false, sizeof(SurveySubject));
    for (guint i = 0; i < group->arrivals->len; i++) {
        Arrival *arrival = group_arrival(group, i);
        if (!test(arrival))
            continue;
        SurveySubject subject =
            subject_of(&(Sides){.transfer.recipe = arrival->recipe}, SIDE_TARGET, NULL);
        subject.skips_rows = true;
        g_array_append_val(subjects, subject);
        g_ptr_array_add(arrivals, arrival);
    }
    if (subjects->len == 0)
        return true;
    g_autofree char *script =
        subjects_ask(&g_array_index(subjects, SurveySubject, 0), subjects->len);
    g_autoptr(json_t) own = survey_own_transactions(group->target, error);
    g_autoptr(PGresult) answers = own ? session_query(group->target, error, "%s", script) : NULL;
    for (int row = 0; row < PQntuples(answers); row++) {
        guint place = 0;
        g_autoptr(json_t) target = subjects_answer(answers, row, &place);
        take(arrivals->pdata[place], target, own);
    }
    return answers != NULL;
}

static bool is_remembered(const Arrival *arrival)
{
    return arrival->plan && !arrival->is_kept && !recipe_has(arrival->recipe, PART_DOUBT);
}

bool memories_note(const Group *group, GError **error)
{
    return survey_targets(group, is_remembered, memory_note, error);
}

static bool was_trusted(const Arrival *arrival)
{
    return arrival_is_gathered(arrival) && field_flag(arrival->plan, "trusts");
}

static void review(Arrival *arrival, const json_t *target, const json_t *own G_GNUC_UNUSED)
{
    arrival->is_trusted = !survey_doubt(target, json_object_get(arrival->task.memory, "target"));
}

bool memories_review(const Group *group, GError **error)
{
    for (guint i = 0; i < group->arrivals->len; i++)
        group_arrival(group, i)->is_trusted = false;
    return survey_targets(group, was_trusted, review, error);
}
