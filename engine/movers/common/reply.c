// The lines that a mover prints for dmfs; see dmfs-mover(7).
#include "engine/movers/common/reply.h"

#include "engine/base/text.h"

#include <stdio.h>

enum {
    MESSAGE_BYTES = 2000,
};

static void print_line(FILE *stream, const char *word, const char *rest)
{
    fprintf(stream, "%s%s%s\n", word, *word && *rest ? " " : "", rest);
    fflush(stream);
}

void reply(const char *word, json_t *value)
{
    g_autofree char *text = value ? json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY) : NULL;
    print_line(stdout, word, text ?: "");
    json_decref(value);
}

void reply_text(const char *word, const char *text)
{
    g_autofree char *line = reply_flatten(text);
    print_line(stdout, word, line);
}

void reply_log(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = reply_flatten(message);
    print_line(stderr, "", line);
}

void reply_used(const Assignment *task, int64_t streams, int64_t target_sessions)
{
    if (streams != task->data_streams || streams != task->source_sessions ||
        target_sessions != task->target_sessions)
        reply("used",
              json_pack("{sI sI sI}", "data_streams", (json_int_t)streams, "source_sessions",
                        (json_int_t)streams, "target_sessions", (json_int_t)target_sessions));
}

void reply_note(const char *object, json_t *note, const GError *reason)
{
    g_autofree char *message = note ? NULL : reply_flatten(reason->message);
    reply("note", json_pack("{ss so}", "object", object, "note",
                            note ?: json_pack("{ss}", "error", message)));
}

void reply_finding(const char *level, const char *object, const char *text)
{
    g_autofree char *line = reply_flatten(text);
    reply("finding", json_pack("{ss ss? ss}", "level", level, "object", object, "text", line));
}

char *reply_flatten(const char *message)
{
    g_autoptr(GString) text = g_string_new_len(message, (gssize)strnlen(message, MESSAGE_BYTES));
    g_string_replace(text, "\n\t", " ", 0);
    g_strdelimit(g_strstrip(text->str), "\n", ' ');
    GString *line = g_string_new(NULL);
    text_append_printable(line, text->str, strlen(text->str));
    return g_string_free(line, false);
}
