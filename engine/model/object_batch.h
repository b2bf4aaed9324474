// The objects that one write brings, on their way into a job.
#pragma once

#include "engine/model/record_set.h"

typedef struct ObjectBatch ObjectBatch;

ObjectBatch *object_batch_new(void);
void object_batch_free(ObjectBatch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ObjectBatch, object_batch_free)

// Before the first object: these will stay, so they count towards the limit too.
void object_batch_count_onto(ObjectBatch *batch, RecordSet *base);
// Copies the object. `covered` is what the input speaks of, set or not; an object that exists
// keeps the rest. Refuses a name that the batch already has, and one object too many.
bool object_batch_add(ObjectBatch *batch, const Settings *object, SettingMask covered,
                      GError **error);
// No object keeps anything of its former self, whatever was covered.
void object_batch_cover_all(ObjectBatch *batch);
// Nor does it keep the settings that `implied` finds in its former self.
typedef SettingMask ImpliedSettings(const Settings *former);
void object_batch_cover_implied(ObjectBatch *batch, ImpliedSettings *implied);
// Takes the place of what the batch has under that name.
void object_batch_amend(ObjectBatch *batch, const Settings *object, SettingMask covered);
const Record *object_batch_find(const ObjectBatch *batch, const char *name);

size_t object_batch_count(const ObjectBatch *batch);
// About what it takes.
size_t object_batch_memory(const ObjectBatch *batch);
// How many objects have come since the batch was last applied.
size_t object_batch_pending(const ObjectBatch *batch);

// A set like `onto` with the pending objects put in; each keeps its uncovered settings from
// `former`. It may run on any thread. NULL if there would be too many objects.
RecordSet *object_batch_apply(ObjectBatch *batch, RecordSet *onto, const RecordSet *former,
                              GError **error);

bool object_count_check(size_t count, GError **error);
bool object_refuse_twice(const char *name, GError **error);
