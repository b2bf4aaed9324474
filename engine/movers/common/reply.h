// The lines that a mover prints for dmfs; see dmfs-mover(7). Any thread may print.
#pragma once

#include "engine/movers/common/task.h"

enum {
    REPLY_LINE_BYTES = 1 << 20,
};

// Takes over `value`, which may be NULL.
void reply(const char *word, json_t *value);
void reply_text(const char *word, const char *text);
// A line for the job's log.
void reply_log(const char *format, ...) G_GNUC_PRINTF(1, 2);
// Says so if the task has other numbers than were planned. Each stream has a session on the source.
void reply_used(const Assignment *task, int64_t streams, int64_t target_sessions);
// Leaves an object's note, and takes that over. If it is NULL, the note says why there is none.
void reply_note(const char *object, json_t *note, const GError *reason);
// `object` may be NULL.
void reply_finding(const char *level, const char *object, const char *text);
// Any bytes as one printable line of bounded length.
char *reply_flatten(const char *message);
