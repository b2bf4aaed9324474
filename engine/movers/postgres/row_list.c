// A list of rows by their keys, which goes on in a scratch file when it grows long.
#include "engine/movers/postgres/row_list.h"

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/movers/common/sql.h"

#include <unistd.h>

enum {
    ROWS_IN_MEMORY = 1 << 11, // a small table is not worth a file
};

static FILE *open_scratch(void)
{
    g_autofree char *path = NULL;
    const int descriptor = g_file_open_tmp("dmfs-rows-XXXXXX", &path, NULL);
    return descriptor >= 0 && unlink(path) == 0 ? fdopen(descriptor, "w+") : NULL;
}

void row_list_add(RowList *list, KeyedRow row)
{
    if (list->length++ < ROWS_IN_MEMORY) {
        list->first = list->first ?: g_array_new(false, false, sizeof row);
        g_array_append_val(list->first, row);
    } else if (!list->is_broken) {
        list->rest = list->rest ?: open_scratch();
        list->is_broken = !list->rest || fwrite_unlocked(&row, sizeof row, 1, list->rest) != 1;
    }
}

bool row_list_next(RowList *list, KeyedRow *row)
{
    if (list->is_broken || list->taken == list->length)
        return false;
    if (list->taken < ROWS_IN_MEMORY)
        *row = g_array_index(list->first, KeyedRow, list->taken);
    else
        list->is_broken = (list->taken == ROWS_IN_MEMORY && fseek(list->rest, 0, SEEK_SET) != 0) ||
                          fread_unlocked(row, sizeof *row, 1, list->rest) != 1;
    list->taken++;
    return !list->is_broken;
}

void row_list_clear(RowList *list)
{
    g_clear_pointer(&list->first, g_array_unref);
    g_clear_pointer(&list->rest, fclose);
    *list = (RowList){0};
}

static bool take(RowList *list, GString *numbers, GString *ctids, GError **error)
{
    KeyedRow row;
    for (int count = 0; count < ROWS_AT_ONCE && row_list_next(list, &row); count++) {
        text_append_number(sql_separate(numbers, ","), row.number);
        if (ctids)
            sql_append(sql_separate(ctids, ","), "\"(%s,%s)\"",
                       text_number((uint32_t)(row.ctid >> 16)).text,
                       text_number(row.ctid & UINT16_MAX).text);
    }
    return !list->is_broken || REFUSE_ERRNO(error, "a scratch file in %s", g_get_tmp_dir());
}

char *row_list_take_condition(RowList *list, const Recipe *recipe, GError **error)
{
    g_autoptr(GString) numbers = g_string_new(NULL);
    g_autoptr(GString) ctids = list->has_ctids ? g_string_new(NULL) : NULL;
    if (!take(list, numbers, ctids, error))
        return NULL;
    GString *condition = g_string_new(NULL);
    // Partitions have the same ctids, so those are not enough.
    if (ctids)
        sql_append(condition, "ctid = ANY ('{%s}'::pg_catalog.tid[]) AND ", ctids->str);
    // An index takes ANY in order, which spares pages. Without one, each row may go through it all.
    sql_append(condition,
               recipe->has_number_index
                   ? "%s = ANY ('{%s}')"
                   : "%s IN (SELECT pg_catalog.unnest('{%s}'::pg_catalog.int8[]))",
               recipe_sql(recipe, PART_KEY_NUMBER), numbers->str);
    return g_string_free(condition, false);
}

char *row_list_take_numbers(RowList *list, GError **error)
{
    g_autoptr(GString) numbers = g_string_new(NULL);
    return take(list, numbers, NULL, error) ? sql_format("{%s}", numbers->str) : NULL;
}
