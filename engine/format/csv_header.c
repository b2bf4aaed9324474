// What the columns of a table mean, from the words of its header.
#include "engine/format/csv_header.h"

#include "engine/base/text.h"
#include "engine/model/number.h"

const CsvHeader CSV_PLAIN_HEADER = {
    .count = 2,
    .roles = {COLUMN_NAME, SETTING_SIZE},
    .column_of = {[COLUMN_NAME] = 1, [SETTING_SIZE] = 2},
};

typedef struct {
    char text[48];
} Folded;

// Table Name, table_name and TableName are one heading. Empty if it is too long to be any.
static Folded fold(const char *heading)
{
    Folded folded = {0};
    for (size_t length = 0; *heading; heading++) {
        if (length == sizeof folded.text - 1)
            return (Folded){0};
        if (g_str_has_prefix(heading, "\u00a0"))
            heading++;
        else if (!strchr(" \t\n_-()[],", *heading))
            folded.text[length++] = g_ascii_tolower(*heading);
    }
    return folded;
}

static uint8_t name_role(const char *word)
{
    static const struct {
        const char *word;
        uint8_t role;
    } HEADINGS[] = {
        {"name", COLUMN_NAME},         {"object", COLUMN_NAME},
        {"objectname", COLUMN_NAME},   {"database", COLUMN_DATABASE},
        {"db", COLUMN_DATABASE},       {"databasename", COLUMN_DATABASE},
        {"dbname", COLUMN_DATABASE},   {"schema", COLUMN_SCHEMA},
        {"schemaname", COLUMN_SCHEMA}, {"tableschema", COLUMN_SCHEMA},
        {"nspname", COLUMN_SCHEMA},    {"table", COLUMN_TABLE},
        {"tablename", COLUMN_TABLE},   {"relname", COLUMN_TABLE},
        {"relation", COLUMN_TABLE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(HEADINGS); i++)
        if (*word == *HEADINGS[i].word && g_str_equal(word, HEADINGS[i].word))
            return HEADINGS[i].role;
    return COLUMN_IGNORED;
}

bool csv_is_name_heading(const char *cell)
{
    return !strchr(cell, '.') && name_role(fold(cell).text) != COLUMN_IGNORED;
}

static bool skip_one_of(const char **text, const char *const *words)
{
    for (; *words; words++) {
        if (g_str_has_prefix(*text, *words)) {
            *text += strlen(*words);
            return true;
        }
    }
    return false;
}

// Size, Sum(CurrentPerm), pg_total_relation_size, Table size in GB, bytes.
static bool is_size_heading(const char *word, int64_t *unit)
{
    static const char *const QUALIFIERS[] = {"sum",      "of",      "total", "table",
                                             "relation", "current", "pg",    NULL};
    static const char *const NOUNS[] = {"sizepretty", "size", "perm", NULL};
    static const char *const LINKS[] = {"in", NULL};

    while (skip_one_of(&word, QUALIFIERS))
        continue;
    const bool has_noun = skip_one_of(&word, NOUNS);
    if (has_noun)
        skip_one_of(&word, LINKS);
    const int64_t named = has_noun || strlen(word) > 1 ? number_size_unit(word) : 0;
    if (named == 0 && (!has_noun || *word))
        return false;
    *unit = named;
    return true;
}

static uint8_t role_of(const char *heading, int64_t *unit)
{
    const Folded word = fold(heading);
    if (is_size_heading(word.text, unit))
        return SETTING_SIZE;
    if (g_str_equal(word.text, "vproc") || g_str_equal(word.text, "amp"))
        return COLUMN_VPROC;
    FOR_EACH_SETTING (id, settings_at(PLACE_OBJECT))
        if (*word.text == *SETTINGS[id].name &&
            g_str_equal(word.text, fold(SETTINGS[id].name).text))
            return (uint8_t)id;
    return name_role(word.text);
}

// To ignore a column that was meant as one of these would copy other rows, or to another table.
static const char *setting_resembled(const char *heading)
{
    static const struct {
        const char *word;
        SettingId id;
    } LOOKALIKES[] = {
        {"where", SETTING_WHERE},
        {"whereclause", SETTING_WHERE},
        {"sqlwhereclause", SETTING_WHERE},
        {"target", SETTING_TARGET_NAME},
        {"targetname", SETTING_TARGET_NAME},
        {"targettable", SETTING_TARGET_NAME},
        {"exclude", SETTING_EXCLUDE},
        {"mode", SETTING_MODE},
    };
    const Folded word = fold(heading);
    for (size_t i = 0; i < G_N_ELEMENTS(LOOKALIKES); i++)
        if (text_is_slip_of(word.text, LOOKALIKES[i].word))
            return SETTINGS[LOOKALIKES[i].id].name;
    return NULL;
}

size_t csv_header_score(const CsvCells *cells)
{
    // BTEQ repeats the query above its result.
    if (g_ascii_strncasecmp(cells->at[0], "select ", strlen("select ")) == 0)
        return 0;
    size_t known = 0;
    size_t filled = 0;
    bool names_tables = false;
    bool names_databases = false;
    for (size_t i = 0; i < cells->count; i++) {
        int64_t unit = 0;
        const uint8_t role = *cells->at[i] ? role_of(cells->at[i], &unit) : COLUMN_IGNORED;
        filled += *cells->at[i] != '\0';
        known += role != COLUMN_IGNORED;
        names_tables = names_tables || role == COLUMN_NAME || role == COLUMN_TABLE;
        names_databases = names_databases || role == COLUMN_DATABASE || role == COLUMN_SCHEMA;
    }
    // Database,PROD is a title.
    return names_tables || (names_databases && (known > 1 || filled == 1)) ? known : 0;
}

static void move_role(CsvHeader *header, uint8_t from, uint8_t to)
{
    if (!header->column_of[from])
        return;
    if (header->column_of[to])
        header->roles[header->column_of[to] - 1] = COLUMN_IGNORED;
    header->roles[header->column_of[from] - 1] = to;
    header->column_of[to] = header->column_of[from];
    header->column_of[from] = 0;
}

bool csv_header_read(CsvHeader *header, const CsvCells *cells, size_t line, Reader *reader,
                     GError **error)
{
    *header = (CsvHeader){0};
    for (size_t i = 0; i < cells->count; i++) {
        uint8_t role = role_of(cells->at[i], &header->unit);
        role = role == COLUMN_NAME ? COLUMN_TABLE : role;
        header->roles[i] = role;
        header->count = *cells->at[i] ? i + 1 : header->count;
        const char *meant = role == COLUMN_IGNORED ? setting_resembled(cells->at[i]) : NULL;
        if (meant)
            return REFUSE(error, EINVAL,
                          "line %zu, column %zu: the column %s is unknown, but looks like %s; "
                          "call it that, or remove it",
                          line, i + 1, text_quote(cells->at[i]).text, meant);
        if (role == COLUMN_IGNORED)
            continue;
        if (header->column_of[role])
            return REFUSE(error, EINVAL,
                          "line %zu, column %zu: the columns %s and %s are ambiguous, as they say "
                          "the same thing; remove or rename one",
                          line, i + 1, text_quote(cells->at[header->column_of[role] - 1]).text,
                          text_quote(cells->at[i]).text);
        header->column_of[role] = (uint16_t)(i + 1);
        header->known_count++;
    }
    // PostgreSQL's schema is what Teradata calls a database.
    move_role(header, COLUMN_SCHEMA, COLUMN_DATABASE);
    if (!header->column_of[COLUMN_DATABASE])
        move_role(header, COLUMN_TABLE, COLUMN_NAME);

    for (size_t i = 0; i < header->count; i++)
        if (header->roles[i] == COLUMN_IGNORED && *cells->at[i])
            reader_note(reader, "the column %s is ignored", text_quote(cells->at[i]).text);
    return true;
}

bool csv_header_equal(const CsvHeader *one, const CsvHeader *other)
{
    return one->count == other->count && one->unit == other->unit &&
           memcmp(one->roles, other->roles, one->count) == 0;
}
