// The command that starts a keeper on an agent.
//
// The host is the only part that a user wrote, and it stands where no option can. All else about
// a task goes through the keeper's input, so no remote shell ever sees it.
#include "engine/agent/launcher.h"

#include "engine/base/text.h"
#include "engine/model/line.h"

Launcher launcher_of(const Record *agent)
{
    return (Launcher)record_number(agent, SETTING_LAUNCHER);
}

// A name may hold what a host may not, and ssh hands its destination to a ProxyCommand's shell.
static bool can_be_host(const char *name, GError **error)
{
    g_autofree char *copy = g_strdup(name);
    g_autoptr(GString) host = g_string_new(NULL);
    return line_parse_host(copy, host, error) ||
           REFUSE_WITHIN(error, "set the agent's host, as its name cannot be one: ");
}

bool launcher_find_host(const Record *agent, char **host, GError **error)
{
    const char *given = record_get(agent, SETTING_HOST);
    const bool takes_name = !given && launcher_of(agent) == LAUNCHER_SSH;
    if (takes_name && !can_be_host(record_name(agent), error))
        return false;
    *host = g_strdup(takes_name ? record_name(agent) : given);
    return true;
}

static void add_ssh(GStrvBuilder *command, const char *host, const char *keeper)
{
    // Options do not reach the ssh of a ProxyJump, but the environment does.
    g_strv_builder_add_many(command, "env", "SSH_ASKPASS_REQUIRE=never", "ssh", "-T",
                            "-oBatchMode=yes", "-oStrictHostKeyChecking=yes", "-oConnectTimeout=15",
                            NULL);
    // These undo what ssh_config may say for people. A shared connection would skip the check of
    // the host key, and tie the tasks' fates together.
    g_strv_builder_add_many(command, "-oControlPath=none", "-oClearAllForwardings=yes",
                            "-oRemoteCommand=none", "-oLogLevel=INFO", NULL);
    // So do these, for which an ssh before 8.7 has no name.
    g_strv_builder_add_many(command, "-oIgnoreUnknown=*", "-oStdinNull=no", "-oSessionType=default",
                            "-oForkAfterAuthentication=no", "-oPermitLocalCommand=no",
                            "-oTunnel=no", "-oEscapeChar=none", NULL);
    // For an ssh that has lost both its network and its daemon.
    g_strv_builder_add_many(command, "-oServerAliveInterval=15", "-oServerAliveCountMax=3", NULL);
    g_autofree char *remote = g_shell_quote(keeper);
    g_strv_builder_add_many(command, "--", host, "exec", remote, NULL);
}

static void add_srun(GStrvBuilder *command, const char *node, const char *keeper)
{
    // These would alter the keeper's lines, and no option undoes them.
    g_strv_builder_add_many(command, "env", "-uSLURM_LABELIO", "-uSLURM_UNBUFFEREDIO",
                            "-uSLURM_STDINMODE", "-uSLURM_STDOUTMODE", "-uSLURM_STDERRMODE", NULL);
    // A task holds its slot while srun waits for a node, so that wait has an end.
    g_autofree char *wait = g_strdup_printf("--immediate=%d", LAUNCHER_START_SECONDS - 10);
    g_strv_builder_add_many(command, "srun", "--job-name=dmfs", "--nodes=1", "--ntasks=1",
                            "--mpi=none", "--chdir=/", wait, NULL);
    g_autofree char *option = node ? g_strconcat("--nodelist=", node, NULL) : NULL;
    if (option)
        g_strv_builder_add(command, option);
    g_strv_builder_add(command, keeper);
}

GStrv launcher_command(Launcher launcher, const char *host, const char *keeper, int64_t grace)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    switch (launcher) {
    case LAUNCHER_LOCAL:
        g_strv_builder_add(command, keeper);
        break;
    case LAUNCHER_SSH:
        add_ssh(command, host, keeper);
        break;
    case LAUNCHER_SLURM:
        add_srun(command, host, keeper);
        break;
    }
    g_strv_builder_add(command, text_number(grace).text);
    return g_strv_builder_end(command);
}
