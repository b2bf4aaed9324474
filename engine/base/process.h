// Other processes: starting them, telling them apart, and finding them again.
#pragma once

#include "engine/base/error.h"
#include "engine/base/pipe.h"

#include <stdint.h>
#include <sys/types.h>

// Within one boot, no two processes have the same.
typedef struct {
    pid_t pid;
    int64_t started; // in clock ticks since the boot
} ProcessId;

// Starts it in a session of its own, with no descriptor but its standard three. If `error_output`
// is NULL, its standard error goes to `output`.
bool process_spawn(const char *const *arguments, pid_t *pid, Pipe *input, Pipe *output,
                   Pipe *error_output, GError **error);

// The process that the thread belongs to.
bool process_identify(pid_t thread, ProcessId *process, GError **error);
const char *process_boot_id(void);
// A descriptor that becomes readable when it ends. -1, with ESRCH if it has ended already.
int process_open(ProcessId process);
bool process_ends_by(int pidfd, int64_t monotonic_deadline);
// The program and what it runs, such as "flock load.sh". Other arguments may hold passwords.
char *process_describe(pid_t pid);
// Whether a signal is pending for the thread that is more than news of a child or a window.
bool process_is_told_to_stop(pid_t thread);

bool process_can_find_descendants(void);
// It can miss one that is born or orphaned at that moment.
void process_signal_descendants(int signal_number);
// Blocks while it kills every process of the machine that has the entry. False if some stay.
bool process_kill_marked(const char *environment_entry);

// How a process with this status from wait(2) ended: "exit status 3".
char *process_describe_status(int status);
