// The command that starts a keeper on an agent.
#pragma once

#include "engine/model/site.h"

enum {
    LAUNCHER_START_SECONDS = 60, // for a keeper on another host to greet
    // At one host at once. Past ten, sshd drops some at random: MaxStartups in sshd_config(5).
    LAUNCHER_SSH_LOGINS = 8,
};

Launcher launcher_of(const Record *agent);
// The agent's host in a new string. That stays NULL where there is none, or Slurm is to choose.
bool launcher_find_host(const Record *agent, char **host, GError **error);
GStrv launcher_command(Launcher launcher, const char *host, const char *keeper, int64_t grace);
