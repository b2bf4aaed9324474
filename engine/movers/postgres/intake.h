// A COPY on the target, which any number of streams may feed at once.
#pragma once

#include "engine/movers/postgres/recipe.h"
#include "engine/movers/postgres/session.h"

// What starts a binary COPY: the signature, no flags and no extension.
extern const char BINARY_HEADER[19];

typedef struct Intake Intake;

// Into the target itself, in a transaction that starts with `preamble`.
Intake *intake_new_direct(Session *target, const Recipe *recipe, const char *preamble);
// Into the stage. It may commit some rows as it goes.
Intake *intake_new_staged(Session *target, const Recipe *recipe);
void intake_free(Intake *intake);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Intake, intake_free)

// The first call starts the COPY. After a failure of any of these, all fail with the same error,
// and the session is of no more use.
bool intake_open(Intake *intake, GError **error);
// Takes whole rows, without the binary format's header or trailer.
bool intake_put(Intake *intake, const char *rows, size_t length, GError **error);
// Fails unless the target took so many rows. It leaves a transaction open.
bool intake_close(Intake *intake, int64_t rows, GError **error);
