// Fetches a few rows as SQL that holds them.
#include "engine/movers/postgres/literal.h"

#include "engine/movers/postgres/numbers.h"

// The rows fit if `count` comes down to 0.
static void read_rows(Session *source, GString *rows, int64_t *count, size_t room)
{
    NumberCopy copy = {.session = source};
    for (Bytes fields; number_copy_next(&copy, &fields);) {
        const Bytes bytes = bytes_take_field(&fields);
        const size_t length = (size_t)(bytes.end - bytes.next);
        g_autofree char *row = length > 0 && rows->len + length <= room
                                   ? g_strndup((const char *)bytes.next, length)
                                   : NULL;
        // As text, a NaN would lose its sign.
        if (row && !strstr(row, "NaN")) {
            sql_append(sql_separate(rows, ","), "%L", row);
            (*count)--;
        } else {
            *count = -1;
        }
    }
}

bool literal_fetch(GString *out, const Sides *sides, const char *filter, int64_t count, size_t room,
                   GError **error)
{
    const Recipe *recipe = sides->transfer.recipe;
    const RowQuestion question = {
        {[SIDE_SOURCE] = recipe_sql(recipe, PART_ROW_TEXT)}, filter, .is_binary = true};
    g_autoptr(GString) rows = g_string_new(NULL);
    if (count > 0) {
        if (!question_ask(sides, &question, error))
            return false;
        read_rows(sides->sessions.source, rows, &count, room);
        if (!question_finish(sides, &question, error))
            return false;
    }
    if (count == 0)
        sql_append(out, "pg_catalog.unnest(ARRAY[%s]::%s[])", rows->str,
                   recipe_sql(recipe, PART_TARGET));
    return true;
}
