// A session on each side, and work that is done on both at once.
#pragma once

#include "engine/movers/postgres/session.h"

typedef struct {
    Session *source, *target;
} SessionPair;

typedef bool SideWork(Side side, void *data, GError **error);

// Returns when both calls have. If both fail, the error is the source's.
bool on_both_sides(SideWork *work, void *data, GError **error);

// These open what is missing, or what the server has closed. For `systems` see session_open.
bool pair_ensure(SessionPair *pair, const json_t *systems, GError **error);
bool pair_ensure_side(SessionPair *pair, Side side, const json_t *systems, GError **error);
void pair_close(SessionPair *pair);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SessionPair, pair_close)
