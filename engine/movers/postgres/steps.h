// The requests that this mover answers; see dmfs-mover(7).
#pragma once

#include "engine/movers/postgres/pair.h"

Handler step_discover;
Handler step_check;
Handler step_begin;
Handler step_copy;
Handler step_prepare;
Handler step_share;
Handler step_finish;
Handler step_abort;
Handler step_end;
Handler step_inquire;

// The sessions that the process keeps between requests.
SessionPair *copy_sessions(void);
// These give up what the process keeps between requests.
void begin_release(void);
void copy_release(void);
