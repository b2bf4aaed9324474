// What a keeper may have left running, when it was killed or its daemon died.
#include "engine/agent/remains.h"

#include <signal.h>
#include <sys/pidfd.h>
#include <unistd.h>

enum {
    OUTWAIT_MS = 60000
};

char *remains_mark(ProcessId keeper)
{
    return g_strdup_printf("DMFS_KEEPER=%d.%" G_GINT64_FORMAT, keeper.pid, keeper.started);
}

char *remains_new_mark(void)
{
    g_autofree char *id = g_uuid_string_random();
    return g_strconcat("DMFS_KEEPER=", id, NULL);
}

void remains_sweep(ProcessId keeper)
{
    g_autofree char *mark = remains_mark(keeper);
    process_kill_marked(mark);
}

// All keepers lost their daemon at the same moment, so their times run side by side.
static int64_t after_first_look(int64_t milliseconds)
{
    static int64_t first_look;
    if (!first_look)
        first_look = g_get_monotonic_time();
    return first_look + milliseconds * 1000;
}

// A mover on another host gets the time that its keeper would give it, before that is swept.
static void outwait_remote(int launcher, KeeperTimes times)
{
    if (launcher >= 0 && !process_ends_by(launcher, after_first_look(times.lease)))
        pidfd_send_signal(launcher, SIGTERM, NULL, 0);
    // The launcher may have been killed with the daemon, just now.
    const int64_t left = after_first_look(times.leaving) - g_get_monotonic_time();
    g_usleep((gulong)MAX(left, 0));
}

static bool outwait_local(ProcessId keeper, int pidfd, GError **error)
{
    if (pidfd >= 0 && !process_ends_by(pidfd, after_first_look(OUTWAIT_MS)))
        return REFUSE(error, EBUSY,
                      "process %d still runs a mover of the last mount; end it and try again",
                      keeper.pid);
    remains_sweep(keeper);
    return true;
}

bool remains_outwait(const ProcessRow *keeper, KeeperTimes times, GError **error)
{
    const int pidfd = process_open(keeper->process);
    if (pidfd < 0 && errno != ESRCH)
        return REFUSE_ERRNO(error, "cannot watch process %d", keeper->process.pid);
    bool has_gone = true;
    if (pidfd >= 0)
        pidfd_send_signal(pidfd, SIGCONT, NULL, 0);
    if (keeper->role == PROCESS_LAUNCHER)
        outwait_remote(pidfd, times);
    else
        has_gone = outwait_local(keeper->process, pidfd, error);
    if (pidfd >= 0)
        close(pidfd);
    return has_gone;
}
