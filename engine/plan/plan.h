// The planner: settings in, numbers and reasons out. Pure, and safe on any thread.
#pragma once

#include "engine/model/tasm.h"
#include "engine/model/view.h"

enum {
    PLAN_MOST_OPTIONS = 4
};

// Its text is static, or the Planner's.
typedef struct {
    const char *name;
    const char *value;
    ValueType type; // VALUE_FLAG and VALUE_KEYWORD, or a number
} PlanOption;

typedef struct {
    int64_t size; // the object's, even if it has a problem; negative if it is not given
    SizeClass size_class;
    Utility utility;
    uint32_t sessions[SIDE_COUNT]; // 0 where they do not apply; for ARC, of one stream
    uint32_t streams;
    uint32_t agents;
    bool load_slot;
    bool may_drop_rows; // by no choice of the user's, so it is planned but must not run
    uint8_t option_count;
    PlanOption options[PLAN_MOST_OPTIONS];
} Plan;

// One agent's part of a task.
typedef struct {
    uint32_t streams;
    uint32_t sessions[SIDE_COUNT];
} Share;

// What all the objects of one job have in common. It borrows the view, and never changes.
typedef struct Planner Planner;

// Walks all the objects unless planner_is_quick says that this is done.
Planner *planner_new(const JobView *view);
void planner_free(Planner *planner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Planner, planner_free)

bool planner_is_quick(const RecordSet *objects);
// Call when `after` is `before` with one record replaced, so that it stays quick where it can.
// `old_object` is NULL for one that was added, and `new_object` for one that was removed.
void planner_carry_over(const RecordSet *before, const Record *old_object, RecordSet *after,
                        const Record *new_object);

// The problems of the job as a whole, as strings. Each object then has the first as its own.
const GPtrArray *planner_problems(const Planner *planner);

// Whether the job's pair of kinds has this utility.
bool planner_offers(const Planner *planner, Utility utility);

// False if the object has a problem. `reasons` gets a line for each step, and `problem` the
// problem's text without a newline; either may be NULL, which is much faster.
bool plan_object(const Planner *planner, const Record *object, Plan *plan, GString *reasons,
                 GString *problem);

// Share `index` of `plan->agents`.
Share plan_share(const Plan *plan, uint32_t index);
// All the sessions that the task has on that side.
uint32_t plan_total_sessions(const Plan *plan, Side side);
// Lowers the plan to what the task has been given: the sessions on each side, and the agents.
void plan_fit(Plan *plan, const uint32_t *sessions, uint32_t agents);
// Whether Teradata counts the task as an export on its source.
bool plan_is_export(const Plan *plan);
const char *size_class_name(SizeClass size_class);
const char *utility_name(Utility utility);

#define UNLIMITED UINT32_MAX

// What a system can bear at once.
typedef struct {
    uint32_t slots;      // its capacity
    uint32_t load_tasks; // held slots and running exports together, or UNLIMITED
    uint32_t sessions;   // or UNLIMITED
    uint32_t dbs_slots;  // the capacity by DBS Control alone, or UNLIMITED
} SystemCapacity;

SystemCapacity plan_capacity(const Record *system, const Record *config);
// False, with a reason like a problem's, if DBS Control could never admit the task.
bool plan_is_admissible(const Planner *planner, const Plan *plan, GString *problem);
