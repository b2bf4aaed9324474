// A COPY on the target, which any number of streams may feed at once.
#pragma once

#include "engine/movers/postgres/publish.h"

// What starts a binary COPY: the signature, no flags and no extension.
extern const char BINARY_HEADER[19];

typedef struct Intake Intake;

// Into the target itself. The delivery must have begun, and a direct one is opened when the first
// rows come.
Intake *intake_new_direct(Delivery *delivery, const Arrival *arrival);
// Into the stage. It may commit some rows as it goes.
Intake *intake_new_staged(Session *target, const Recipe *recipe);
// Into the stage of a patch that is gathered, once the script that was last sent has ended.
Intake *intake_new_patch(Session *target, const Arrival *arrival);
void intake_free(Intake *intake);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Intake, intake_free)

// Whether it has locked the target, and would rather start over than wait for the source.
bool intake_is_pressing(Intake *intake);

// After a failure of one of these, all fail with the same error, and the session is of no more use.
//
// Takes whole rows, without the binary format's header or trailer. `is_large` is as in an Arrival.
// `leaf` is the source's that they all come from, if the recipe names leaves.
bool intake_put(Intake *intake, const char *rows, size_t length, bool is_large, int64_t leaf,
                GError **error);
// Fails unless the target took so many rows. It leaves a transaction open.
bool intake_close(Intake *intake, int64_t rows, GError **error);
