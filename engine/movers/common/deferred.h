// The end step: settles the deferred tasks, each group of tied ones whole or not at all.
#pragma once

#include "engine/movers/common/serve.h"

// A group is an array of the request's entries under "deferred".
typedef struct {
    // It prints their lines if it succeeds. If it fails, it may name the object that was the cause.
    bool (*publish)(void *data, const GPtrArray *group, const char **culprit, GError **error);
    // For a group that is not published. It may be NULL.
    void (*abandon)(void *data, const GPtrArray *group);
    void *data;
} Publisher;

// Each task's note must hold the names of its "ties". This fails only with
// ERROR_IN_DOUBT.
bool deferred_settle(const json_t *request, const Publisher *publisher, GError **error);

const char *deferred_object(const json_t *entry);
const json_t *deferred_note(const json_t *entry);
