// The names of objects (DATABASE.TABLE, with SQL's quoting), and of systems, agents and jobs.
#include "engine/model/name.h"

#include "engine/base/secret.h"
#include "engine/base/text.h"
#include "engine/model/bounds.h"

bool name_check_text(const char *text, const char *allowed, GError **error)
{
    if (!g_utf8_validate(text, -1, NULL))
        return REFUSE(error, EINVAL, "%s is not UTF-8; convert it, with iconv for example",
                      text_quote(text).text);
    if (text_has_control(text, allowed))
        return REFUSE(error, EINVAL, "%s holds a control character; use printable text",
                      text_quote(text).text);
    return true;
}

static bool check_length(const char *name, size_t length, GError **error)
{
    return length <= LIMIT_NAME_BYTES ||
           REFUSE(error, ENAMETOOLONG, "%s takes %zu bytes; a name may take %d",
                  text_quote(name).text, length, LIMIT_NAME_BYTES);
}

static bool has_outer_space(const char *text)
{
    char copy[LIMIT_NAME_BYTES + 1];
    return g_strlcpy(copy, text, sizeof copy) != strlen(text_trim(copy));
}

bool name_check(const char *name, GError **error)
{
    if (!check_length(name, strlen(name), error) || !name_check_text(name, "", error))
        return false;
    if (secret_is_in(name))
        return secret_refuse(error);
    if (!*name || *name == '.' || *name == '-' || strchr(name, '/') || has_outer_space(name) ||
        g_ascii_strcasecmp(name, "auto") == 0)
        return REFUSE(error, EINVAL,
                      "%s cannot be a name: a name has no slash, does not start with a dot, a dash "
                      "or a space, does not end with a space, and is not auto",
                      text_quote(name).text);
    return true;
}

char *name_fold(const char *name, gssize length)
{
    return g_str_is_ascii(name) ? g_ascii_strdown(name, length) : g_utf8_casefold(name, length);
}

guint name_hash(const void *name)
{
    static gsize seed;
    if (g_once_init_enter(&seed))
        g_once_init_leave(&seed, g_random_int() | 1);
    // FNV-1a, from a start that no writer knows.
    uint64_t hash = seed;
    for (const uint8_t *byte = name; *byte; byte++)
        hash = (hash ^ *byte) * 0x100000001b3;
    return (guint)(hash ^ hash >> 32);
}

// Steps over \XXXX in a U&"..." part. Only control characters and the backslash are written so.
static const char *scan_escape(const char *text, GString *part)
{
    gunichar character = 0;
    for (int i = 1; i <= 4; i++) {
        if (!g_ascii_isxdigit(text[i]))
            return NULL;
        character = character * 16 + (gunichar)g_ascii_xdigit_value(text[i]);
    }
    if (character == 0 || !g_unichar_validate(character))
        return NULL;
    g_string_append_unichar(part, character);
    return text + 5;
}

// Returns what follows the part, or NULL if its quoting is broken.
static const char *scan_part(const char *text, GString *part)
{
    text += strspn(text, " ");
    const bool has_escapes = g_str_has_prefix(text, "U&\"");
    if (*text != '"' && !has_escapes) {
        const size_t length = strcspn(text, ".\"");
        g_autofree char *bare = g_strndup(text, length);
        g_string_append(part, text_trim(bare));
        return text + length;
    }
    for (text += has_escapes ? 3 : 1; text && *text;) {
        if (*text == '"' && text[1] != '"')
            return text + 1 + strspn(text + 1, " ");
        if (*text == '\\' && has_escapes) {
            text = scan_escape(text, part);
        } else {
            g_string_append_c(part, *text);
            text += *text == '"' ? 2 : 1;
        }
    }
    return NULL;
}

// Most parts are printable ASCII that needs neither checks nor quotes. Returns where that ends.
static const char *skip_plain(const char *text)
{
    const char *end = text;
    while (*end >= ' ' && *end <= '~' && *end != '.' && *end != '"' && *end != '/' && *end != '%')
        end++;
    return end > text && *text != ' ' && end[-1] != ' ' ? end : NULL;
}

bool object_name_split(const char *name, char **database, char **table, GError **error)
{
    const char *dot = skip_plain(name);
    const char *end = dot && *dot == '.' ? skip_plain(dot + 1) : NULL;
    if (end && !*end) {
        *database = g_strndup(name, (size_t)(dot - name));
        *table = g_strdup(dot + 1);
        return true;
    }
    if (!name_check_text(name, "", error))
        return false;
    g_autoptr(GString) first = g_string_new(NULL);
    g_autoptr(GString) second = NULL;
    const char *rest = scan_part(name, first);
    if (rest && *rest == '.')
        rest = scan_part(rest + 1, second = g_string_new(NULL));
    if (!rest || *rest || first->len == 0 || (second && second->len == 0))
        return REFUSE(error, EINVAL,
                      "%s is not DATABASE.TABLE; a part that holds a dot or a quote goes in double "
                      "quotes, as in sales.\"lines.2026\"",
                      text_quote(name).text);
    *database = g_strdup(first->str);
    *table = second ? g_strdup(second->str) : NULL;
    return true;
}

static bool append_part(const char *part, GString *out, GError **error)
{
    const char *plain_end = skip_plain(part);
    if (plain_end && !*plain_end) {
        text_append_length(out, part, (size_t)(plain_end - part));
        return true;
    }
    if (!*part)
        return REFUSE(error, EINVAL, "a part of the name is empty; write DATABASE.TABLE");
    if (!g_utf8_validate(part, -1, NULL))
        return name_check_text(part, "", error);

    const bool has_escapes = text_has_control(part, "");
    const bool is_quoted = has_escapes || strpbrk(part, ".\"") || has_outer_space(part);
    text_append(out, has_escapes ? "U&\"" : is_quoted ? "\"" : "");
    for (; *part; part = g_utf8_next_char(part)) {
        const gunichar character = g_utf8_get_char(part);
        if (has_escapes && (character == '\\' || g_unichar_iscntrl(character)))
            g_string_append_printf(out, "\\%04X", character);
        else if (character == '"')
            text_append(out, "\"\"");
        else
            g_string_append_unichar(out, character);
    }
    text_append(out, is_quoted ? "\"" : "");
    return true;
}

bool object_name_join(const char *database, const char *table, GString *out, GError **error)
{
    const size_t start = out->len;
    if (!append_part(database, out, error))
        return false;
    if (table && !append_part(table, g_string_append_c(out, '.'), error))
        return false;

    const char *name = out->str + start;
    size_t directory_length = out->len - start;
    for (const char *escaped = name; (escaped = strpbrk(escaped, "/%")); escaped++)
        directory_length += 2;
    return check_length(name, directory_length, error);
}

bool object_name_parse(const char *name, GString *out, GError **error)
{
    const char *end = skip_plain(name);
    if (end && *end == '.')
        end = skip_plain(end + 1);
    if (end && !*end) {
        text_append_length(out, name, (size_t)(end - name));
        return check_length(name, (size_t)(end - name), error);
    }
    g_autofree char *database = NULL;
    g_autofree char *table = NULL;
    return object_name_split(name, &database, &table, error) &&
           object_name_join(database, table, out, error);
}

void object_name_append_directory(const char *name, GString *out)
{
    for (; *name; name++) {
        if (*name == '/' || *name == '%')
            text_append(out, *name == '/' ? "%2F" : "%25");
        else
            g_string_append_c(out, *name);
    }
}

char *object_name_from_directory(const char *directory, GError **error)
{
    g_autofree char *decoded = g_uri_unescape_string(directory, NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    if (!object_name_parse(decoded ? decoded : directory, name, error))
        return NULL;
    g_autoptr(GString) expected = g_string_new(NULL);
    object_name_append_directory(name->str, expected);
    if (g_str_equal(expected->str, directory))
        return g_strdup(name->str);
    if (secret_is_in(name->str))
        secret_refuse(error);
    else
        error_set(error, EINVAL, "the directory of that object is spelt %s", expected->str);
    return NULL;
}
