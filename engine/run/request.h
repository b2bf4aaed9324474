// What a mover is told: the JSON of requests, and a plain mover's variables. See dmfs-mover(7).
#pragma once

#include "engine/plan/plan.h"

// A task as it is about to run.
typedef struct {
    const JobView *view;
    uint32_t run;
    const Record *object;
    Plan plan;
    const char *agent;
} Order;

// Opens a request: {"step": "..."; the caller adds keys and the closing brace.
GString *request_new(const char *step);
// Adds a key whose value is JSON already. Nothing is added for NULL.
void request_add_json(GString *request, const char *key, const char *json);
// Adds job, run, source and target. A run of 0 is left out.
void request_add_job(GString *request, const JobView *view, uint32_t run);
void request_add_share(GString *request, const Plan *plan, uint32_t index);

// The error for a task whose rows may have arrived though it failed, or was stopped if `failure` is
// NULL. NULL where it is safe to run again.
char *order_warning(const Order *order, const char *failure);
// A JSON object. Without an agent, it leaves out the job's keys too.
void order_append_json(const Order *order, GString *out);
GStrv order_environment(const Order *order);
