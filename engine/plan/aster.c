// Teradata to Aster and back. Only the Teradata side has sessions.
#include "engine/plan/rules.h"

enum {
    FIRST_VERSION_WITH_AUTO_TUNING = 610
};

static bool plan_sessions(Planning *planning, Side teradata)
{
    const Figure sessions = FIGURE_SESSIONS + teradata;
    const uint32_t streams = planning->figures[FIGURE_STREAMS];
    if (!planning_take_given(planning, sessions, SETTING_ASTER_MAX_SESSIONS))
        DECIDE(planning, sessions, streams, "one for each stream, as aster/max_sessions is auto");
    SAY(planning, "sessions do not apply to the Aster side");
    return planning->figures[sessions] >= streams ||
           PROBLEM(planning,
                   "aster/max_sessions is %u, fewer than the %u streams; raise it to %u or set it "
                   "to auto%s",
                   planning->figures[sessions], streams, streams,
                   teradata == SIDE_SOURCE ? ", or lower data_streams" : "");
}

bool aster_choose(Planning *planning)
{
    if (planning->systems[SIDE_TARGET].kind == KIND_ASTER)
        CHOOSE(planning, UTILITY_LOAD_FROM_TERADATA, "the target is Aster");
    else
        CHOOSE(planning, UTILITY_LOAD_TO_TERADATA, "the source is Aster");
    return true;
}

bool aster_to_rule(Planning *planning)
{
    const uint32_t amps = planning->systems[SIDE_SOURCE].amps;
    const uint32_t vworkers = planning->systems[SIDE_TARGET].vworkers;
    if (planning_take_given(planning, FIGURE_STREAMS, SETTING_DATA_STREAMS))
        LOWER(planning, FIGURE_STREAMS, MIN(vworkers, amps), "min(%u vWorkers, %u AMPs)", vworkers,
              amps);
    else
        DECIDE(planning, FIGURE_STREAMS, MIN(vworkers, amps), "min(%u vWorkers, %u AMPs)", vworkers,
               amps);
    if (!plan_sessions(planning, SIDE_SOURCE))
        return false;

    planning->remedies[SIDE_SOURCE] = planning_given(planning, SETTING_ASTER_MAX_SESSIONS)
                                          ? ", or lower aster/max_sessions and data_streams"
                                          : ", or lower data_streams";
    planning_add_setting_option(planning, SETTING_QUERY_TIMEOUT);
    planning_add_setting_option(planning, SETTING_PRESERVE_COLUMN_CASE);
    planning_add_setting_option(planning, SETTING_SKIP_ERROR_RECORDS);
    return true;
}

static void plan_staging(Planning *planning)
{
    const System *aster = &planning->systems[SIDE_SOURCE];
    if (planning->systems[SIDE_TARGET].amps >= aster->vworkers)
        return;
    if (aster->version >= FIRST_VERSION_WITH_AUTO_TUNING)
        planning_add_option(planning, "staging", "auto_tuning",
                            "there are fewer AMPs than vWorkers, and Aster is 6.10 or later");
    else if (!planning_number(planning, SETTING_DIMENSION))
        planning_add_option(planning, "staging", "replicated_dimension",
                            "there are fewer AMPs than vWorkers, Aster is older than 6.10, and the "
                            "object is no dimension table");
}

#define DIMENSION_REMEDY "move a replicated dimension copy of the table, with dimension set to yes"

bool aster_from_rule(Planning *planning)
{
    if (!teradata_check_load(planning))
        return false;
    planning->plan->may_drop_rows = !planning_given(planning, SETTING_MULTISET);

    DECIDE(planning, FIGURE_STREAMS, planning->systems[SIDE_SOURCE].vworkers,
           "one for each vWorker");
    if (planning_number(planning, SETTING_DIMENSION)) {
        SAY(planning, "dimension is yes, so fewer streams than vWorkers will do");
        planning_lower_to_budget(planning, FIGURE_STREAMS, SIDE_TARGET);
    }
    if (!plan_sessions(planning, SIDE_TARGET))
        return false;

    planning->remedies[SIDE_TARGET] =
        planning_given(planning, SETTING_ASTER_MAX_SESSIONS)
            ? ", or lower aster/max_sessions; for fewer sessions than vWorkers, " DIMENSION_REMEDY
            : ", or " DIMENSION_REMEDY;
    plan_staging(planning);
    planning_add_setting_option(planning, SETTING_QUERY_TIMEOUT);
    return true;
}
