// The lines between the daemon and a keeper, over pipes, ssh or srun. Each starts with its letter.
#pragma once

#include <stdint.h>

// Says that the keeper runs. A shell's start-up files may print other lines before it.
#define KEEPER_GREETING "dmfs-keeper 1"
// Before the greeting, followed by the node that Slurm has chosen.
#define KEEPER_NODE "dmfs-keeper on "
// Run as a mover with this variable, the program kills whatever has its value as an entry of its
// environment.
#define KEEPER_SWEEP "DMFS_SWEEP"
// On standard error, followed by the reason: nothing that the keeper started is left.
#define KEEPER_FAREWELL "the keeper left, as "

typedef enum {
    // The path of a mover and entries for its environment, as g_strescape gives them, with tabs
    // between. One that is run has empty input; one that serves gets each KEEPER_INPUT.
    KEEPER_RUN = 'R',
    KEEPER_SERVE = 'S',
    KEEPER_INPUT = 'I',
    KEEPER_KILL = 'K',
    // Ends the mover's input, gives it a moment, and exits. Closing the pipe gives it none.
    KEEPER_QUIT = 'Q',
    // After the first, the keeper answers whatever it hears, and each side takes a long silence
    // for the other's end.
    KEEPER_PING = 'P',
} KeeperCommand;

typedef enum {
    KEEPER_OUTPUT = 1,
    KEEPER_ERROR_OUTPUT = 2,
    // The mover and all that it started are gone. The rest of the line says how it failed, if so.
    // A keeper that is leaving does not send it.
    KEEPER_EXITED = 3,
    KEEPER_ALIVE = 4,
} KeeperReport;

enum {
    KEEPER_LONGEST_LINE = 1 << 20,
    KEEPER_GRACE_MS = 5000,
};

// In milliseconds. All follow from the grace, which is a keeper's one argument.
typedef struct {
    int64_t grace; // from SIGTERM to SIGKILL
    int64_t ping, silence;
    // By when a keeper has ended its mover: after the end of its input, and after the last ping.
    int64_t leaving, lease;
} KeeperTimes;

static inline KeeperTimes keeper_times(int64_t grace)
{
    const int64_t silence = 4 * grace;
    const int64_t leaving = grace + 1000;
    return (KeeperTimes){grace, silence / 10, silence, leaving, silence + leaving};
}
