// Requests to cancel a server's work. libpq would wait minutes for a server that does not answer.
#pragma once

#include <libpq-fe.h>

// Returns at once, and frees `request` later.
void cancel_send(PGcancel *request);
// For the end of the process: gives those that are still on their way a moment.
void cancels_await(void);
