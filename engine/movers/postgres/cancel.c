// Requests to cancel a server's work. libpq would wait minutes for a server that does not answer.
#include "engine/movers/postgres/cancel.h"

#include <glib.h>

enum {
    PATIENCE_MICROSECONDS = 2 * G_USEC_PER_SEC, // well before dmfs sends SIGKILL
};

static struct {
    GMutex lock;
    GCond one_arrived;
    unsigned count;
} pending;

static void *deliver(void *request)
{
    // If this does not arrive, the server still sees the connection close.
    char ignored[256];
    PQcancel(request, ignored, sizeof ignored);
    PQfreeCancel(request);
    g_mutex_lock(&pending.lock);
    pending.count--;
    g_cond_broadcast(&pending.one_arrived);
    g_mutex_unlock(&pending.lock);
    return NULL;
}

void cancel_send(PGcancel *request)
{
    g_mutex_lock(&pending.lock);
    pending.count++;
    g_mutex_unlock(&pending.lock);
    g_thread_unref(g_thread_new("cancel", deliver, request));
}

void cancels_await(void)
{
    const int64_t deadline = g_get_monotonic_time() + PATIENCE_MICROSECONDS;
    g_mutex_lock(&pending.lock);
    while (pending.count > 0 && g_cond_wait_until(&pending.one_arrived, &pending.lock, deadline))
        continue;
    g_mutex_unlock(&pending.lock);
}
