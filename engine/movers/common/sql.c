// Builds SQL in which names and values stay text.
#include "engine/movers/common/sql.h"

void sql_append_quoted(GString *out, const char *text, char quote)
{
    g_string_append_c(out, quote);
    for (; *text; text++) {
        if (*text == quote)
            g_string_append_c(out, quote);
        g_string_append_c(out, *text);
    }
    g_string_append_c(out, quote);
}

void sql_append_list(GString *out, const char *format, va_list arguments)
{
    for (; *format; format++) {
        if (*format != '%')
            g_string_append_c(out, *format);
        else if (*++format == 's')
            g_string_append(out, va_arg(arguments, const char *));
        else
            sql_append_quoted(out, va_arg(arguments, const char *), *format == 'I' ? '"' : '\'');
    }
}

void sql_append(GString *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sql_append_list(out, format, arguments);
    va_end(arguments);
}

char *sql_format(const char *format, ...)
{
    GString *out = g_string_new(NULL);
    va_list arguments;
    va_start(arguments, format);
    sql_append_list(out, format, arguments);
    va_end(arguments);
    return g_string_free(out, false);
}

GString *sql_separate(GString *out, const char *separator)
{
    return out->len > 0 ? g_string_append(out, separator) : out;
}

void *sql_find_name(const void *array, size_t count, size_t size, const char *name)
{
    void *found = NULL;
    int likenesses = 0;
    for (size_t i = 0; i < count; i++) {
        void *element = (char *)array + i * size;
        const char *own = *(const char **)element;
        if (g_str_equal(own, name))
            return element;
        if (g_ascii_strcasecmp(own, name) == 0) {
            found = element;
            likenesses++;
        }
    }
    return likenesses == 1 ? found : NULL;
}

void sql_append_term(GString *condition, const char *term)
{
    // It may end in a comment.
    if (term && *term)
        sql_append(sql_separate(condition, " AND "), "(%s\n)", term);
}

// g_intern_string would do, but it leaks its table each time that grows.
const char *intern(const char *text)
{
    static GMutex lock;
    static GStringChunk *texts;
    g_mutex_lock(&lock);
    if (!texts)
        texts = g_string_chunk_new(G_MAXUINT16);
    const char *interned = text ? g_string_chunk_insert_const(texts, text) : NULL;
    g_mutex_unlock(&lock);
    return interned;
}

const char *sql_qualify(const char *schema, const char *name)
{
    g_autofree char *quoted = sql_format("%I.%I", schema, name);
    return intern(quoted);
}
