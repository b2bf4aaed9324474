// dmfs-keeper runs movers on one agent, one at a time, and sees to it that none outlives its task.
//
// It is a subreaper, so whatever a mover starts stays its descendant, even through setsid and a
// double fork. It ends them all when asked, when the mover exits, and when the daemon is gone.
#include "engine/base/process.h"
#include "engine/keeper/guard.h"
#include "engine/keeper/protocol.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BACKLOG_BYTES = 64 << 10, // past this, a mover that floods its output waits
    QUIT_PATIENCE = 2 * G_USEC_PER_SEC,
};

typedef struct {
    KeeperTimes times;
    Pipe commands, reports;
    int signals;
    const char *why_leaving; // NULL while it stays
    bool expects_pings;

    pid_t mover;  // 0 once it has exited
    bool is_busy; // until its descendants have gone too
    char *failure;
    Pipe input, output, error_output;

    // Monotonic times, 0 for never.
    int64_t terminate_at, kill_at, silent_at;
} Keeper;

static void report(Keeper *keeper, KeeperReport kind, const char *text, size_t length)
{
    g_string_append_c(keeper->reports.buffer, (char)kind);
    g_string_append_len(keeper->reports.buffer, text, (gssize)length);
    g_string_append_c(keeper->reports.buffer, '\n');
}

static void on_output(void *data, char *line, size_t length)
{
    report(data, KEEPER_OUTPUT, line, length);
}

static void on_error_output(void *data, char *line, size_t length)
{
    report(data, KEEPER_ERROR_OUTPUT, line, length);
}

static bool relay(Keeper *keeper, Pipe *pipe)
{
    if (pipe->fd < 0)
        return false;
    const PipeRead result = pipe_read_lines(
        pipe, KEEPER_LONGEST_LINE, pipe == &keeper->output ? on_output : on_error_output, keeper);
    if (result == PIPE_ENDED)
        pipe_close(pipe);
    return result == PIPE_READ_SOME;
}

static void end_mover(Keeper *keeper)
{
    // A pipe holds little, and what is not a descendant could go on writing for ever.
    for (int reads = 0; reads < 64 && relay(keeper, &keeper->output); reads++)
        continue;
    for (int reads = 0; reads < 64 && relay(keeper, &keeper->error_output); reads++)
        continue;
    pipe_close(&keeper->input);
    pipe_close(&keeper->output);
    pipe_close(&keeper->error_output);

    g_autofree char *failure = g_steal_pointer(&keeper->failure);
    // The daemon would answer that report with the next task.
    if (!keeper->why_leaving)
        report(keeper, KEEPER_EXITED, failure ? failure : "", failure ? strlen(failure) : 0);
    keeper->is_busy = false;
    keeper->terminate_at = keeper->kill_at = 0;
}

static void terminate(Keeper *keeper)
{
    keeper->terminate_at = 0;
    if (!keeper->is_busy || keeper->kill_at)
        return;
    // A mover that answers SIGTERM with exit status 0 has still not finished its work.
    if (keeper->mover)
        keeper->failure = g_strdup("the mover was told to stop");
    process_signal_descendants(SIGTERM);
    keeper->kill_at = g_get_monotonic_time() + keeper->times.grace * 1000;
}

static void reap(Keeper *keeper)
{
    int status = 0;
    pid_t pid = 0;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        if (pid != keeper->mover)
            continue;
        keeper->mover = 0;
        g_autofree char *how = process_describe_status(status);
        if (status != 0 && !keeper->failure)
            keeper->failure = g_strconcat("the mover ended with ", how, NULL);
    }
    if (keeper->is_busy && pid < 0)
        end_mover(keeper);
    else if (!keeper->mover)
        terminate(keeper);
}

static void prepare_child(G_GNUC_UNUSED void *data)
{
    // A group of its own keeps a mover's `kill 0` away from the keeper.
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void start_mover(Keeper *keeper, const char *fields, bool serves)
{
    g_auto(GStrv) escaped = g_strsplit(fields, "\t", -1);
    g_autofree char *path = g_strcompress(escaped[0]);
    g_auto(GStrv) environment = g_get_environ();
    for (char **field = escaped + 1; *field; field++) {
        g_autofree char *entry = g_strcompress(*field);
        char *value = entry;
        const char *name = strsep(&value, "=");
        environment = g_environ_setenv(environment, name, value, true);
    }

    int fds[3];
    g_autoptr(GError) error = NULL;
    keeper->is_busy = true;
    if (!g_spawn_async_with_pipes("/", (char *[]){path, NULL}, environment,
                                  G_SPAWN_DO_NOT_REAP_CHILD, prepare_child, NULL, &keeper->mover,
                                  serves ? &fds[0] : NULL, &fds[1], &fds[2], &error)) {
        keeper->failure = g_strdelimit(g_strdup(error->message), "\n", ' ');
        end_mover(keeper);
        return;
    }
    if (serves)
        pipe_open(&keeper->input, fds[0]);
    pipe_open(&keeper->output, fds[1]);
    pipe_open(&keeper->error_output, fds[2]);
}

static void leave(Keeper *keeper, int64_t patience, const char *why)
{
    if (keeper->why_leaving)
        return;
    keeper->why_leaving = why;
    keeper->silent_at = 0;
    keeper->terminate_at = g_get_monotonic_time() + patience;
    if (patience == 0)
        terminate(keeper);
    pipe_close(&keeper->input);
}

static void obey(void *data, char *line, size_t length)
{
    Keeper *keeper = data;
    // A command that was cut short could start a mover without its where.
    if (keeper->commands.has_ended)
        return;
    switch ((KeeperCommand)*line) {
    case KEEPER_RUN:
    case KEEPER_SERVE:
        if (!keeper->is_busy && !keeper->why_leaving && length > 1)
            start_mover(keeper, line + 1, *line == KEEPER_SERVE);
        break;
    case KEEPER_INPUT:
        if (keeper->input.fd >= 0)
            g_string_append_c(g_string_append(keeper->input.buffer, line + 1), '\n');
        break;
    case KEEPER_KILL:
        reap(keeper);
        terminate(keeper);
        break;
    case KEEPER_QUIT:
        leave(keeper, QUIT_PATIENCE, "it was dismissed");
        break;
    case KEEPER_PING:
        keeper->expects_pings = true;
        break;
    }
}

static void read_commands(Keeper *keeper)
{
    if (pipe_read_lines(&keeper->commands, SIZE_MAX, obey, keeper) == PIPE_ENDED) {
        pipe_close(&keeper->commands);
        leave(keeper, 0, "its input ended");
    }
    if (!keeper->expects_pings || keeper->why_leaving)
        return;
    // Any bytes count, as pings can be stuck behind a long request.
    keeper->silent_at = g_get_monotonic_time() + keeper->times.silence * 1000;
    if (pipe_unwritten(&keeper->reports) == 0)
        report(keeper, KEEPER_ALIVE, "", 0);
}

static void read_signal(Keeper *keeper)
{
    struct signalfd_siginfo info;
    if (read(keeper->signals, &info, sizeof info) != sizeof info || info.ssi_signo == SIGPIPE)
        return;
    if (info.ssi_signo == SIGNAL_GUARD_KILLED) {
        // The daemon has seen that, and is about to free the slot.
        leave(keeper, 0, "it was killed");
        keeper->kill_at = g_get_monotonic_time();
    } else if (info.ssi_signo != SIGCHLD && info.ssi_signo != SIGCONT) {
        leave(keeper, 0, "a signal told it to");
    }
    reap(keeper);
}

// Returns the milliseconds until the next deadline, as poll takes them.
static int meet_deadlines(Keeper *keeper)
{
    const int64_t now = g_get_monotonic_time();
    if (keeper->silent_at && now >= keeper->silent_at)
        leave(keeper, 0, "it heard nothing from dmfs");
    if (keeper->terminate_at && now >= keeper->terminate_at)
        terminate(keeper);
    if (keeper->kill_at && now >= keeper->kill_at) {
        process_signal_descendants(SIGKILL);
        keeper->kill_at = now + KILL_AGAIN_MICROSECONDS;
    }
    const int64_t deadlines[] = {keeper->silent_at, keeper->terminate_at, keeper->kill_at};
    int64_t next = INT64_MAX;
    for (size_t i = 0; i < G_N_ELEMENTS(deadlines); i++)
        next = deadlines[i] ? MIN(next, deadlines[i]) : next;
    return next == INT64_MAX ? -1 : (int)((next - now) / 1000 + 1);
}

static void wait_and_act(Keeper *keeper, int timeout)
{
    enum {
        ERROR_OUTPUT,
        OUTPUT,
        SIGNALS,
        COMMANDS,
        REPORTS,
        INPUT,
        COUNT
    };
    const bool has_room = pipe_unwritten(&keeper->reports) < BACKLOG_BYTES;
    struct pollfd polls[COUNT] = {
        [ERROR_OUTPUT] = {has_room ? keeper->error_output.fd : -1, POLLIN, 0},
        [OUTPUT] = {has_room ? keeper->output.fd : -1, POLLIN, 0},
        [SIGNALS] = {keeper->signals, POLLIN, 0},
        [COMMANDS] = {keeper->commands.fd, POLLIN, 0},
        [REPORTS] = {pipe_unwritten(&keeper->reports) ? keeper->reports.fd : -1, POLLOUT, 0},
        [INPUT] = {pipe_unwritten(&keeper->input) ? keeper->input.fd : -1, POLLOUT, 0},
    };
    poll(polls, COUNT, timeout);
    // One that was frozen must not obey what it finds on waking: its task is long over.
    meet_deadlines(keeper);
    if (polls[ERROR_OUTPUT].revents)
        relay(keeper, &keeper->error_output);
    if (polls[OUTPUT].revents)
        relay(keeper, &keeper->output);
    if (polls[SIGNALS].revents)
        read_signal(keeper);
    if (polls[COMMANDS].revents)
        read_commands(keeper);
    pipe_write(&keeper->input);
    pipe_write(&keeper->reports);
}

int main(int argc, char **argv)
{
    const char *mark = g_getenv(KEEPER_SWEEP);
    if (argc == 1 && mark && *mark)
        return process_kill_marked(mark) ? EXIT_SUCCESS : EXIT_FAILURE;
    int64_t grace = 0;
    if (argc != 2 || !g_ascii_string_to_signed(argv[1], 10, 1, INT32_MAX, &grace, NULL)) {
        fputs("dmfs-keeper: only a dmfs of the same version can start this program\n", stderr);
        return EXIT_FAILURE;
    }
    sigset_t signals;
    sigemptyset(&signals);
    const int caught[] = {SIGCHLD, SIGPIPE, SIGTERM, SIGINT, SIGHUP, SIGCONT, SIGNAL_GUARD_KILLED};
    for (size_t i = 0; i < G_N_ELEMENTS(caught); i++)
        sigaddset(&signals, caught[i]);
    sigprocmask(SIG_BLOCK, &signals, NULL);

    static Keeper keeper = {.input.fd = -1, .output.fd = -1, .error_output.fd = -1};
    keeper.times = keeper_times(grace);
    keeper.signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (!process_can_find_descendants()) {
        fputs("dmfs-keeper: this kernel was built without CONFIG_PROC_CHILDREN\n", stderr);
        return EXIT_FAILURE;
    }
    if (keeper.signals < 0 || !guard_start(&signals, grace) ||
        prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) {
        perror("dmfs-keeper");
        return EXIT_FAILURE;
    }
    pipe_open(&keeper.commands, STDIN_FILENO);
    pipe_open(&keeper.reports, STDOUT_FILENO);
    const char *node = g_getenv("SLURMD_NODENAME");
    if (node)
        g_string_append_printf(keeper.reports.buffer, "\n" KEEPER_NODE "%s", node);
    g_string_append(keeper.reports.buffer, "\n" KEEPER_GREETING "\n");

    for (;;) {
        const int timeout = meet_deadlines(&keeper);
        if (keeper.why_leaving && !keeper.is_busy)
            break;
        wait_and_act(&keeper, timeout);
    }
    say_farewell(keeper.why_leaving);
    return EXIT_SUCCESS;
}
