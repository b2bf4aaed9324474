// Processes that may outlive the daemon, written down so that the next one can account for them.
#pragma once

#include "engine/base/process.h"
#include "engine/store/journal.h"

typedef enum {
    PROCESS_KEEPER,
    PROCESS_LAUNCHER, // the ssh or srun in front of a keeper on another host
    PROCESS_HOLDER,   // of a lock
    PROCESS_ROLES,
} ProcessRole;

typedef struct {
    int64_t id; // 0 until it is written down
    ProcessRole role;
    ProcessId process;
    char *command; // a holder's; for a launcher, the whereabouts of its mover, or NULL
    // Only for a holder.
    EntityId system;
    uid_t user;
    int64_t since;
} ProcessRow;

typedef struct {
    Store *store;
    Journal *journal;
    int64_t last_id;
} ProcessStore;

// Both give a new row its id. One goes through the journal, and the other commits at once.
void process_store_put(ProcessStore *processes, ProcessRow *row);
bool process_store_commit(ProcessStore *processes, ProcessRow *row, GError **error);
void process_store_forget(ProcessStore *processes, const ProcessRow *row);

// Calls `handle` for each process of this boot. Of earlier boots it forgets all but the launchers,
// whose movers are on other hosts; those come with the pid 0.
typedef bool ProcessHandler(void *data, const ProcessRow *row, GError **error);
bool process_store_load(ProcessStore *processes, ProcessHandler *handle, void *data,
                        GError **error);
