// The daemon's link to a keeper: a process on an agent that runs movers. See engine/keeper.
#include "engine/agent/link.h"

#include "engine/agent/launcher.h"
#include "engine/agent/remains.h"
#include "engine/base/background.h"
#include "engine/base/queue.h"
#include "engine/base/text.h"
#include "engine/model/line.h"

#include <glib-unix.h>
#include <poll.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LAST_WORDS_BYTES = 400,
    WAKE_MS = 1000,
};

typedef enum {
    PHASE_WAITING,  // for its turn to log in
    PHASE_STARTING, // until it greets
    PHASE_READY,
    PHASE_ENDED, // its process
    PHASE_GONE,  // and whatever it ran
} Phase;

struct Links {
    ProcessStore *processes;
    const char *keeper;
    KeeperTimes times;
    Astray *astray;
    void *data;
    GQueue all;    // until they have ended
    GQueue logins; // those of ssh, until they greet
};

struct Link {
    GList place; // among all
    Links *links;
    char *agent;
    Launcher launcher;
    char *host;                   // NULL until Slurm has chosen
    const LinkListener *listener; // NULL once it is closed
    Callback *gone;
    void *data;
    Swept *swept; // only if it is there to sweep
    void *swept_data;

    Phase phase;
    ProcessRow row;
    char *mark; // in the environment of its movers
    json_t *claim;
    int pidfd;
    Pipe commands, reports, complaints;
    GString *held; // commands, until it is ready
    guint writer, report_reader, complaint_reader;
    Timer pinger, waker, mourner;
    int64_t silence, longest_start; // in milliseconds

    int64_t greeted_at;
    bool is_hung_up;
    bool is_astray;
    bool is_unwanted; // the daemon hung up first
    bool has_mover;
    bool has_left; // it said that nothing is left behind
    char *failure;
    GString *last_words; // lines from the launcher, in case it fails
};

static void start_waiting(Links *links);

static gboolean on_writable(G_GNUC_UNUSED int fd, G_GNUC_UNUSED GIOCondition condition, void *data)
{
    Link *link = data;
    pipe_write(&link->commands);
    if (pipe_unwritten(&link->commands) > 0)
        return G_SOURCE_CONTINUE;
    link->writer = 0;
    return G_SOURCE_REMOVE;
}

static void write_commands(Link *link)
{
    if (link->writer)
        return;
    pipe_write(&link->commands);
    if (pipe_unwritten(&link->commands) > 0)
        link->writer = g_unix_fd_add(link->commands.fd, G_IO_OUT, on_writable, link);
}

static void command(Link *link, KeeperCommand letter, const char *rest)
{
    if (link->is_hung_up)
        return;
    GString *out = link->phase == PHASE_READY ? link->commands.buffer : link->held;
    g_string_append_c(g_string_append(g_string_append_c(out, (char)letter), rest), '\n');
    write_commands(link);
}

static void close_commands(Link *link)
{
    link->is_hung_up = true;
    g_clear_handle_id(&link->writer, g_source_remove);
    pipe_close(&link->commands);
}

// Keeps the last few lines: ssh and srun end with their verdict.
static void on_complaint(void *data, char *line, G_GNUC_UNUSED size_t length)
{
    Link *link = data;
    GString *words = link->last_words;
    if (!*g_strstrip(line))
        return;
    link->has_left = link->has_left || strstr(line, KEEPER_FAREWELL);
    const size_t kept = strnlen(line, LAST_WORDS_BYTES);
    while (words->len + kept > LAST_WORDS_BYTES)
        g_string_erase(words, 0, (gssize)(1 + strcspn(words->str + 1, "\n")));
    text_append_printable(g_string_append_c(words, '\n'), line, kept);
}

static json_t *describe_whereabouts(const Link *link)
{
    return json_pack("{sb ss? ss sO?}", "slurm", link->launcher == LAUNCHER_SLURM, "host",
                     link->host, "mark", link->mark, "claim", link->claim);
}

// The next daemon must know of the keeper and its claim before that is given anything to run.
static void write_down(Link *link)
{
    if (link->claim || link->row.command) {
        json_auto_t *whereabouts = describe_whereabouts(link);
        free(link->row.command);
        link->row.command = link->claim ? json_dumps(whereabouts, JSON_COMPACT) : NULL;
        process_store_put(link->links->processes, &link->row);
    }
    journal_flush(link->links->processes->journal);
}

static void on_node(Link *link, char *node)
{
    g_autoptr(GString) host = g_string_new(NULL);
    if (link->launcher != LAUNCHER_SLURM || !line_parse_host(node, host, NULL))
        return;
    g_free(link->host);
    link->host = g_strdup(host->str);
}

static void on_greeting(Link *link)
{
    write_down(link);
    g_queue_remove(&link->links->logins, link);
    link->phase = PHASE_READY;
    link->greeted_at = clock_now();
    link->silence = 0;
    g_string_truncate(link->last_words, 0);
    GString *empty = link->commands.buffer;
    link->commands.buffer = link->held;
    link->held = empty;
    write_commands(link);
    start_waiting(link->links);
}

static void on_report(void *data, char *line, size_t length)
{
    Link *link = data;
    if (link->phase != PHASE_READY) {
        if (g_str_has_prefix(line, KEEPER_NODE))
            on_node(link, line + strlen(KEEPER_NODE));
        else if (!g_str_equal(line, KEEPER_GREETING))
            on_complaint(link, line, length);
        else if (!link->is_hung_up)
            on_greeting(link);
        return;
    }
    // A failure that was cut short could read as a success.
    if (link->reports.has_ended)
        return;
    link->silence = 0;
    if (*line == KEEPER_EXITED) {
        link->has_mover = false;
        if (link->listener) {
            timer_clear(&link->waker);
            link->listener->exited(link->data, line[1] ? line + 1 : NULL);
        }
    } else if ((*line == KEEPER_OUTPUT || *line == KEEPER_ERROR_OUTPUT) && link->listener) {
        link->listener->output(link->data, *line == KEEPER_ERROR_OUTPUT, line + 1, length - 1);
    }
}

static PipeRead read_pipe(Link *link, Pipe *pipe)
{
    const bool is_reports = pipe == &link->reports;
    const PipeRead result =
        pipe_read_lines(pipe, 2 * KEEPER_LONGEST_LINE, is_reports ? on_report : on_complaint, link);
    if (result == PIPE_ENDED)
        g_clear_handle_id(is_reports ? &link->report_reader : &link->complaint_reader,
                          g_source_remove);
    return result;
}

static gboolean on_readable(int fd, G_GNUC_UNUSED GIOCondition condition, void *data)
{
    Link *link = data;
    read_pipe(link, fd == link->reports.fd ? &link->reports : &link->complaints);
    return G_SOURCE_CONTINUE;
}

static void stop_reading(Link *link)
{
    g_clear_handle_id(&link->report_reader, g_source_remove);
    g_clear_handle_id(&link->complaint_reader, g_source_remove);
}

static void close_output(Link *link)
{
    stop_reading(link);
    pipe_close(&link->reports);
    pipe_close(&link->complaints);
}

static void link_free(void *data)
{
    Link *link = data;
    if (link->gone)
        link->gone(link->data);
    g_string_free(link->last_words, true);
    g_string_free(link->held, true);
    json_decref(link->claim);
    free(link->row.command);
    g_free(link->host);
    g_free(link->mark);
    g_free(link->failure);
    g_free(link->agent);
    g_free(link);
}

static void note_failure(Link *link, const char *how)
{
    if (!link->failure)
        link->failure = g_strdup_printf("%s the agent %s (%s)%s%s",
                                        link->phase == PHASE_READY ? "lost" : "cannot reach",
                                        link->agent, how, link->last_words->len > 0 ? ":" : "",
                                        g_strdelimit(link->last_words->str, "\n", ' '));
}

static void declare_gone(void *data)
{
    Link *link = data;
    link->phase = PHASE_GONE;
    close_output(link);
    process_store_forget(link->links->processes, &link->row);
    g_autofree char *failure = g_steal_pointer(&link->failure);
    if (link->listener)
        link->listener->exited(link->data, failure);
    else
        link_free(link);
}

static void sweep(void *data)
{
    const Link *link = data;
    // If one of the keeper's two processes is left, this pipe ends when it has done its work.
    poll(&(struct pollfd){.fd = link->complaints.fd}, 1, (int)link->links->times.grace);
    remains_sweep(link->row.process);
}

static void on_swept(void *data, bool is_clean)
{
    Link *link = data;
    if (!is_clean) {
        g_autofree char *failure = link->failure;
        link->failure = g_strconcat(failure, "; its mover may still run", NULL);
        link->is_astray = true;
        link->links->astray(link->links->data, &link->row);
        link->row.id = 0;
    }
    declare_gone(link);
}

static void sweep_remote(void *data)
{
    Link *link = data;
    json_auto_t *whereabouts = describe_whereabouts(link);
    // Somebody waits for this first try.
    link_sweep(link->links, whereabouts, on_swept, link)->longest_start =
        link->links->times.silence;
}

static void end(Link *link, const char *how)
{
    const bool may_have_remains = link->phase == PHASE_READY && link->has_mover && !link->has_left;
    note_failure(link, how);
    link->phase = PHASE_ENDED;
    close_commands(link);
    stop_reading(link);
    timer_clear(&link->pinger);
    timer_clear(&link->waker);
    g_queue_remove(&link->links->logins, link);
    g_queue_unlink(&link->links->all, &link->place);

    if (!may_have_remains)
        timer_set(&link->mourner, 0, declare_gone, link);
    else if (link->launcher == LAUNCHER_LOCAL)
        background_run(LANE_COMPUTE, sweep, declare_gone, link);
    else // The other host may not know of the break, and then only the silence ends its mover.
        timer_set(&link->mourner, link->links->times.lease, sweep_remote, link);
}

static gboolean on_process_ended(int fd, G_GNUC_UNUSED GIOCondition condition, void *data)
{
    Link *link = data;
    close_commands(link);
    while (link->report_reader && read_pipe(link, &link->reports) == PIPE_READ_SOME)
        continue;
    while (link->complaint_reader && read_pipe(link, &link->complaints) == PIPE_READ_SOME)
        continue;
    int status = 0;
    waitpid(link->row.process.pid, &status, 0);
    close(fd);
    g_autofree char *how = process_describe_status(status);
    end(link, how);
    start_waiting(link->links);
    return G_SOURCE_REMOVE;
}

// Silence is counted in pings, so that a daemon that was held up does not blame its agents.
static void ping(void *data)
{
    Link *link = data;
    const KeeperTimes *times = &link->links->times;
    const int64_t limit = link->phase == PHASE_READY ? times->silence : link->longest_start;
    timer_set(&link->pinger, times->ping, ping, link);
    link->silence += times->ping;
    if (link->silence <= limit) {
        command(link, KEEPER_PING, "");
        return;
    }
    // SIGTERM comes first, so that srun can give its allocation back.
    kill(link->row.process.pid, link->failure ? SIGKILL : SIGTERM);
    g_autofree char *how = g_strdup_printf("no answer for %g seconds", (double)limit / 1000);
    note_failure(link, how);
    close_commands(link);
}

// For as long as it should be ending something, as a keeper that is suspended never would.
static void wake(void *data)
{
    Link *link = data;
    if (link->phase != PHASE_STARTING && link->phase != PHASE_READY)
        return;
    kill(link->row.process.pid, SIGCONT);
    timer_set(&link->waker, WAKE_MS, wake, link);
}

static bool spawn(Link *link, GError **error)
{
    pid_t pid = 0;
    g_auto(GStrv) arguments =
        launcher_command(link->launcher, link->host, link->links->keeper, link->links->times.grace);
    if (!process_spawn((const char *const *)arguments, &pid, &link->commands, &link->reports,
                       &link->complaints, error))
        return false;
    if (process_identify(pid, &link->row.process, error)) {
        link->pidfd = pidfd_open(pid, 0);
        if (link->pidfd >= 0)
            return true;
        error_set_from_errno(error, "cannot watch a keeper");
    }
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
    return false;
}

static void start(Link *link)
{
    g_autoptr(GError) error = NULL;
    if (!spawn(link, &error)) {
        end(link, error->message);
        return;
    }
    link->phase = PHASE_STARTING;
    link->report_reader = g_unix_fd_add(link->reports.fd, G_IO_IN, on_readable, link);
    link->complaint_reader = g_unix_fd_add(link->complaints.fd, G_IO_IN, on_readable, link);
    g_unix_fd_add(link->pidfd, G_IO_IN, on_process_ended, link);
    if (link->launcher != LAUNCHER_LOCAL) {
        link->row.role = PROCESS_LAUNCHER;
        timer_set(&link->pinger, link->links->times.ping, ping, link);
    }
    process_store_put(link->links->processes, &link->row);
}

static bool has_turn(const Link *link)
{
    if (link->launcher != LAUNCHER_SSH)
        return true;
    unsigned logins = 0;
    FOR_EACH_LINK (place, &link->links->logins) {
        const Link *other = place->data;
        logins += other->phase == PHASE_STARTING && g_str_equal(other->host, link->host);
    }
    return logins < LAUNCHER_SSH_LOGINS;
}

static void start_waiting(Links *links)
{
    for (GList *place = links->logins.head, *next = NULL; place; place = next) {
        next = place->next;
        Link *link = place->data;
        if (link->phase == PHASE_WAITING && has_turn(link))
            start(link);
    }
}

Links *links_new(ProcessStore *processes, const char *keeper, KeeperTimes times, Astray *astray,
                 void *data)
{
    Links *links = g_new(Links, 1);
    *links = (Links){processes, keeper, times, astray, .data = data};
    return links;
}

KeeperTimes links_times(const Links *links)
{
    return links->times;
}

static Link *link_new(Links *links, const char *agent, Launcher launcher, const char *host,
                      const LinkListener *listener, void *data)
{
    Link *link = g_new(Link, 1);
    *link = (Link){
        .place.data = link,
        .links = links,
        .agent = g_strdup(agent),
        .launcher = launcher,
        .host = g_strdup(host),
        .longest_start = LAUNCHER_START_SECONDS * 1000,
        .listener = listener,
        .data = data,
        .held = g_string_new(NULL),
        .last_words = g_string_new(NULL),
    };
    g_queue_push_tail_link(&links->all, &link->place);
    if (link->launcher == LAUNCHER_SSH)
        g_queue_push_tail(&links->logins, link);
    if (link->launcher != LAUNCHER_LOCAL)
        command(link, KEEPER_PING, "");
    if (has_turn(link))
        start(link);
    // The next daemon knows a local keeper only by its process. An ssh may not have begun yet.
    link->mark = launcher == LAUNCHER_LOCAL ? remains_mark(link->row.process) : remains_new_mark();
    return link;
}

Link *link_open(Links *links, const Record *agent, const LinkListener *listener, void *data,
                GError **error)
{
    g_autofree char *host = NULL;
    if (!launcher_find_host(agent, &host, error))
        return NULL;
    return link_new(links, record_name(agent), launcher_of(agent), host, listener, data);
}

// Closing the input is all that a keeper needs. A launcher that is still trying does not read it.
static void hang_up(Link *link)
{
    link->is_unwanted = link->is_unwanted || link->phase < PHASE_ENDED;
    close_commands(link);
    if (link->phase == PHASE_WAITING)
        end(link, "it was not started");
    else if (link->phase == PHASE_STARTING)
        kill(link->row.process.pid, SIGTERM);
    wake(link);
}

void link_close(Link *link, Callback *gone)
{
    link->listener = NULL;
    link->gone = gone;
    if (link->phase == PHASE_GONE) {
        timer_set(&link->mourner, 0, link_free, link);
        return;
    }
    command(link, KEEPER_QUIT, "");
    hang_up(link);
}

bool link_is_usable(const Link *link)
{
    return !link->is_hung_up && !link->has_left;
}

int64_t link_greeted_at(const Link *link)
{
    return link->greeted_at;
}

bool link_is_unreached(const Link *link)
{
    return link->phase >= PHASE_ENDED && !link->greeted_at && !link->is_unwanted &&
           link->launcher != LAUNCHER_LOCAL;
}

bool link_is_astray(const Link *link)
{
    return link->is_astray;
}

void link_set_claim(Link *link, json_t *claim)
{
    // Once it is lost, the last claim stands.
    if (link->phase > PHASE_READY) {
        json_decref(claim);
        return;
    }
    json_decref(link->claim);
    link->claim = claim;
    if (link->phase == PHASE_READY)
        write_down(link);
}

void link_run(Link *link, const char *mover, const char *const *environment, bool serves)
{
    g_autofree char *path = g_strescape(mover, NULL);
    g_autoptr(GString) fields = g_string_new(path);
    g_string_append_printf(fields, "\t%s", link->mark);
    for (; environment && *environment; environment++) {
        g_autofree char *entry = g_strescape(*environment, "\"");
        text_append(g_string_append_c(fields, '\t'), entry);
    }
    link->has_mover = true;
    command(link, serves ? KEEPER_SERVE : KEEPER_RUN, fields->str);
}

void link_input(Link *link, const char *line)
{
    command(link, KEEPER_INPUT, line);
}

void link_kill(Link *link)
{
    if (link->phase != PHASE_READY) {
        hang_up(link);
        return;
    }
    command(link, KEEPER_KILL, "");
    timer_set(&link->waker, WAKE_MS, wake, link);
}

static void ignore_output(G_GNUC_UNUSED void *data, G_GNUC_UNUSED bool is_error,
                          G_GNUC_UNUSED char *line, G_GNUC_UNUSED size_t length)
{
}

static void on_sweep_ended(void *data, const char *failure)
{
    Link *link = data;
    link_stop_sweep(link);
    link->swept(link->swept_data, !failure);
}

Link *link_sweep(Links *links, const json_t *whereabouts, Swept *swept, void *data)
{
    static const LinkListener LISTENER = {ignore_output, on_sweep_ended};
    const bool is_slurm = json_is_true(json_object_get(whereabouts, "slurm"));
    Link *link = link_new(links, "", is_slurm ? LAUNCHER_SLURM : LAUNCHER_SSH,
                          json_string_value(json_object_get(whereabouts, "host")), &LISTENER, NULL);
    link->data = link;
    link->swept = swept;
    link->swept_data = data;
    g_autofree char *order = g_strconcat(
        KEEPER_SWEEP "=", json_string_value(json_object_get(whereabouts, "mark")), NULL);
    link_run(link, links->keeper, (const char *[]){order, NULL}, false);
    return link;
}

void link_stop_sweep(Link *link)
{
    link_close(link, NULL);
}

void links_abandon(Links *links)
{
    for (GList *place = links->all.head, *next = NULL; place; place = next) {
        next = place->next;
        close_output(place->data);
        hang_up(place->data);
    }
}

void links_await(Links *links)
{
    const int64_t deadline = g_get_monotonic_time() + links->times.leaving * 1000;
    FOR_EACH_LINK (place, &links->all)
        process_ends_by(((Link *)place->data)->pidfd, deadline);
}
