// Other processes: starting them, telling them apart, and finding them again.
#include "engine/base/process.h"

#include "engine/base/text.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    KILL_ROUNDS = 500,
    KILL_PAUSE = G_USEC_PER_SEC / 100,
};

typedef struct {
    int64_t started;
    bool is_zombie;
} Facts;

// g_spawn would have to fork for a new session, and that copies the page tables of a large heap.
static int spawn(const char *const *arguments, pid_t *pid, int input, int output, int error_output)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, error_output, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);

    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

    const int result =
        posix_spawnp(pid, arguments[0], &actions, &attributes, (char *const *)arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return result;
}

// Returns the child's end, or -1.
static int open_pipe(Pipe *ours, bool child_reads)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    pipe_open(ours, ends[child_reads]);
    return ends[!child_reads];
}

bool process_spawn(const char *const *arguments, pid_t *pid, Pipe *input, Pipe *output,
                   Pipe *error_output, GError **error)
{
    Pipe *const ours[] = {input, output, error_output};
    const size_t wanted = error_output ? 3 : 2;
    int theirs[3];
    size_t count = 0;
    while (count < wanted && (theirs[count] = open_pipe(ours[count], count == 0)) >= 0)
        count++;
    const int result =
        count == wanted ? spawn(arguments, pid, theirs[0], theirs[1], theirs[count - 1]) : errno;
    for (size_t i = 0; i < count; i++) {
        close(theirs[i]);
        if (result != 0)
            pipe_close(ours[i]);
    }
    errno = result;
    return result == 0 || REFUSE_ERRNO(error, "cannot start %s", arguments[0]);
}

// NULL, with errno, if it cannot be read.
static char *read_proc(pid_t pid, const char *file, size_t *length)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, file);
    char *contents = NULL;
    return g_file_get_contents(path, &contents, length, NULL) ? contents : NULL;
}

static bool read_facts(pid_t pid, Facts *facts)
{
    enum {
        STATE,
        THREADS = 17,
        STARTED = 19,
        REST
    };
    g_autofree char *stat = read_proc(pid, "stat", NULL);
    // The fields follow the command's name, which may hold anything.
    const char *name_end = stat ? strrchr(stat, ')') : NULL;
    g_auto(GStrv) fields = g_strsplit(name_end ? name_end + 2 : "", " ", REST + 1);
    if (g_strv_length(fields) <= REST)
        return false;
    facts->is_zombie = *fields[STATE] == 'Z' && g_str_equal(fields[THREADS], "1");
    facts->started = g_ascii_strtoll(fields[STARTED], NULL, 10);
    return true;
}

static uint64_t status_field(const char *status, const char *label, unsigned base)
{
    const char *field = status ? strstr(status, label) : NULL;
    return field ? g_ascii_strtoull(field + strlen(label), NULL, base) : 0;
}

bool process_identify(pid_t thread, ProcessId *process, GError **error)
{
    g_autofree char *status = read_proc(thread, "status", NULL);
    const pid_t pid = (pid_t)status_field(status, "\nTgid:", 10);
    Facts facts;
    if (!status || !read_facts(pid, &facts))
        return REFUSE_ERRNO(error, "cannot look at process %d in /proc", thread);
    *process = (ProcessId){pid, facts.started};
    return true;
}

const char *process_boot_id(void)
{
    static char *id;
    if (!id)
        g_file_get_contents("/proc/sys/kernel/random/boot_id", &id, NULL, NULL);
    return id ? g_strchomp(id) : "";
}

int process_open(ProcessId process)
{
    const int fd = pidfd_open(process.pid, 0);
    // EINVAL and ENOENT: the number is now a thread's.
    if (fd < 0 && errno != ESRCH && errno != EINVAL && errno != ENOENT)
        return -1;
    Facts facts;
    if (fd >= 0 && read_facts(process.pid, &facts) && facts.started == process.started &&
        !facts.is_zombie)
        return fd;
    close(fd);
    errno = ESRCH;
    return -1;
}

bool process_ends_by(int pidfd, int64_t monotonic_deadline)
{
    const int64_t left = MAX(monotonic_deadline - g_get_monotonic_time(), 0);
    return poll(&(struct pollfd){pidfd, POLLIN, 0}, 1, (int)(left / 1000)) == 1;
}

// The first argument of flock or of an interpreter that names a program; NULL if there is none.
static const char *find_script(const char *program, const char *arguments, const char *end)
{
    static const char *const RUNNERS[] = {"flock", "sh",   "bash",   "dash",    "ksh",
                                          "zsh",   "perl", "python", "python3", NULL};
    for (; g_strv_contains(RUNNERS, program) && arguments < end; arguments += strlen(arguments) + 1)
        if (!strchr("-0123456789", *arguments) && !g_str_has_suffix(arguments, "lock"))
            return arguments;
    return NULL;
}

char *process_describe(pid_t pid)
{
    size_t length = 0;
    g_autofree char *line = read_proc(pid, "cmdline", &length);
    if (!line || !*line)
        return g_strdup("?");
    g_autofree char *first_word = g_strndup(line, strcspn(line, " "));
    g_autofree char *program = g_path_get_basename(first_word);
    GString *description = g_string_new(NULL);
    text_append_printable(description, program, strnlen(program, NAME_MAX));

    const char *script = find_script(program, line + strlen(line) + 1, line + length);
    if (script)
        text_append_printable(g_string_append_c(description, ' '), script,
                              MIN(strcspn(script, " \t\n=(;"), NAME_MAX));
    return g_string_free(description, false);
}

bool process_is_told_to_stop(pid_t thread)
{
    g_autofree char *status = read_proc(thread, "status", NULL);
    const uint64_t pending =
        status_field(status, "\nSigPnd:", 16) | status_field(status, "\nShdPnd:", 16);
    const uint64_t news = 1ULL << (SIGCHLD - 1) | 1ULL << (SIGWINCH - 1);
    return pending == 0 || (pending & ~news) != 0;
}

// The entries of a directory of /proc that are numbers.
static GArray *list_ids(const char *directory)
{
    GArray *ids = g_array_new(false, false, sizeof(pid_t));
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        const pid_t id = (pid_t)g_ascii_strtoll(name, NULL, 10);
        if (id > 0)
            g_array_append_val(ids, id);
    }
    return ids;
}

bool process_can_find_descendants(void)
{
    return access("/proc/thread-self/children", R_OK) == 0;
}

static void add_children(pid_t parent, GArray *pids)
{
    g_autofree char *directory = g_strdup_printf("/proc/%d/task", parent);
    g_autoptr(GArray) threads = list_ids(directory);
    for (guint i = 0; i < threads->len; i++) {
        g_autofree char *file =
            g_strdup_printf("task/%d/children", g_array_index(threads, pid_t, i));
        g_autofree char *children = read_proc(parent, file, NULL);
        char *rest = children;
        for (pid_t child = 0; rest && (child = (pid_t)g_ascii_strtoll(rest, &rest, 10)) > 0;)
            g_array_append_val(pids, child);
    }
}

// All are listed first, as one that ends hands its children on.
void process_signal_descendants(int signal_number)
{
    g_autoptr(GArray) pids = g_array_new(false, false, sizeof(pid_t));
    add_children(getpid(), pids);
    for (guint i = 0; i < pids->len; i++)
        add_children(g_array_index(pids, pid_t, i), pids);
    for (guint i = 0; i < pids->len; i++)
        kill(g_array_index(pids, pid_t, i), signal_number);
}

static size_t kill_marked(const char *environment_entry)
{
    g_autoptr(GArray) pids = list_ids("/proc");
    size_t count = 0;
    for (guint i = 0; i < pids->len; i++) {
        const pid_t pid = g_array_index(pids, pid_t, i);
        size_t length = 0;
        g_autofree char *environment = read_proc(pid, "environ", &length);
        bool is_marked = false;
        for (size_t at = 0; environment && at < length; at += strlen(environment + at) + 1)
            is_marked |= g_str_equal(environment + at, environment_entry);
        count += is_marked && kill(pid, SIGKILL) == 0;
    }
    return count;
}

bool process_kill_marked(const char *environment_entry)
{
    for (int round = 0; round < KILL_ROUNDS; round++) {
        if (kill_marked(environment_entry) == 0)
            return true;
        g_usleep(KILL_PAUSE);
    }
    return false;
}

char *process_describe_status(int status)
{
    if (WIFSIGNALED(status))
        return g_strdup_printf("signal %d (%s)", WTERMSIG(status), g_strsignal(WTERMSIG(status)));
    return g_strdup_printf("exit status %d", WEXITSTATUS(status));
}
