// What a mover is told: the JSON of requests, and a plain mover's variables. See dmfs-mover(7).
// All of it is safe on any thread.
#pragma once

#include "engine/plan/plan.h"

#include <jansson.h>

// A task as it is about to run.
typedef struct {
    const JobView *view;
    uint32_t run;
    const Record *object;
    Plan plan;
    const char *memory; // JSON, or NULL
} TaskPlan;

// A line for a mover that serves, or the variables of a plain one. Whoever is given it frees it.
typedef struct {
    char *line;
    GStrv environment;
} Request;

void request_clear(Request *request);

// What movers connect to.
const char *system_address(const Record *system);

// A request that has only its step, and one that has the job's keys too. A run of 0 is left out.
json_t *request_new(const char *step);
json_t *request_new_for_job(const char *step, const JobView *view, uint32_t run);
// These three take over the object.
Request request_finish(json_t *request);
// `note` is JSON text, or NULL. It can be long, and is not parsed again.
char *request_write_with_note(json_t *object, const char *note);
// Gives it one more key, a list that may be too long for a tree.
GString *request_open_list(json_t *request, const char *key);

// For the text of such a request.
void request_add_entry(GString *text, const char *json);
// An entry for each object that has a plan, and that `is_listed` lets through. `memories` has
// JSON by name, and may be NULL.
typedef bool ObjectFilter(const void *data, size_t position, const Plan *plan);
void request_add_objects(GString *text, const JobView *view, const Planner *planner,
                         GHashTable *memories, ObjectFilter *is_listed, const void *data);
void request_next_list(GString *text, const char *key);
Request request_close_list(GString *text);

// `agent` may be NULL.
json_t *request_task(const TaskPlan *task, const char *agent);
json_t *request_share(const Plan *plan, uint32_t index);
Request request_for_plain_mover(const TaskPlan *task, const char *agent);
