// The whole of dmfs but for its filesystem: the site, its store, and what runs.
#pragma once

#include "engine/mover/strays.h"
#include "engine/run/runs.h"

// What the engine starts. The strings must last.
typedef struct {
    const char *keeper;
    MoverDirectories movers;
} Programs;

typedef struct {
    Site *site;
    Store *store;
    Journal *journal;
    JobLog *log;
    ProcessStore processes;
    Slots *slots;
    Workers workers;
    Strays strays;
    Runs runs;

    EventListener events;   // for its parts, and it passes them on
    EventListener listener; // to this
    GHashTable *holds;      // by a job's id, whoever is changing its objects
    GHashTable *questions;  // by a job's id, its discover or check
    GQueue watchers;
    GQueue commands; // under way
    int64_t audited; // when `audit` last got a line
} Engine;

// Takes up what an earlier daemon left: waits for its movers to end, counts its locks' slots, and
// loads its runs. A state that is refused is left as it is.
Engine *engine_open(const char *state_directory, Programs programs, GError **error);
// Lets queued tasks go on, and sends events to the listener from now on.
void engine_resume(Engine *engine, EventListener listener);
// Ends the movers and closes the state. All that the process may do after it is exit.
void engine_close(Engine *engine);

// Waits until the job neither runs nor has a question, or until that object's task has ended.
// Trouble that would delay that is an error.
void engine_await_job(Engine *engine, EntityId job, const char *object, Done *done, void *data);
// Returns whether it was waiting.
bool engine_stop_awaiting(Engine *engine, const void *data);
// Call when a job's question is over.
void engine_tell_watchers(Engine *engine, EntityId job);

// Keeps others from changing the job's objects, and from starting it, until `owner` lets go.
bool engine_hold(Engine *engine, const Entity *job, const void *owner, GError **error);
void engine_let_go(Engine *engine, const void *owner);
// EBUSY if anybody but `owner` holds it.
bool engine_check_unheld(const Engine *engine, const Entity *job, const void *owner,
                         GError **error);
// EBUSY if it is queued or running.
bool engine_check_idle(const Engine *engine, const Entity *job, GError **error);
