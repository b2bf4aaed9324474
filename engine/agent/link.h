// The daemon's link to a keeper: a process on an agent that runs movers. See engine/keeper.
#pragma once

#include "engine/base/clock.h"
#include "engine/keeper/protocol.h"
#include "engine/store/process_store.h"

#include <jansson.h>

typedef struct Links Links;
typedef struct Link Link;

// Takes over the row of a launcher whose mover may still run. Its command is the mover's
// whereabouts: a JSON object for link_sweep, with the link's claim under the key "claim".
typedef void Astray(void *data, const ProcessRow *launcher);

// `keeper` is the program's path, and must last.
Links *links_new(ProcessStore *processes, const char *keeper, KeeperTimes times, Astray *astray,
                 void *data);
KeeperTimes links_times(const Links *links);
// For the daemon's end: tells every keeper, and later waits a little for them.
void links_abandon(Links *links);
void links_await(Links *links);

// Neither is ever called from within a function below.
typedef struct {
    void (*output)(void *data, bool is_error, char *line, size_t length);
    // The mover and all that it started are gone, or astray. `failure` is NULL for exit status 0.
    void (*exited)(void *data, const char *failure);
} LinkListener;

Link *link_open(Links *links, const Record *agent, const LinkListener *listener, void *data,
                GError **error);
// The listener hears no more. Once the keeper and its mover have ended, the link calls `gone` with
// the listener's data, and frees itself.
void link_close(Link *link, Callback *gone);

// Whether it can still run a mover. If not, the listener has been or will be told `exited`.
bool link_is_usable(const Link *link);
// When the keeper first answered. 0 if it never has, and so has run nothing.
int64_t link_greeted_at(const Link *link);
// Whether its ssh or srun failed before that.
bool link_is_unreached(const Link *link);
// Whether it was lost, and its mover may still run.
bool link_is_astray(const Link *link);

// Writes down what its mover on another host holds, in case that goes astray. It takes the claim,
// which is NULL for nothing.
void link_set_claim(Link *link, json_t *claim);
// `environment` may be NULL.
void link_run(Link *link, const char *mover, const char *const *environment, bool serves);
void link_input(Link *link, const char *line);
void link_kill(Link *link);

// Logs in where a mover was, and kills what is left of it. `swept` is called once, and the link
// then frees itself.
typedef void Swept(void *data, bool is_clean);
Link *link_sweep(Links *links, const json_t *whereabouts, Swept *swept, void *data);
// `swept` is not called.
void link_stop_sweep(Link *link);
