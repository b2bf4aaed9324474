// The rows in which the two sides differ, and how they are found by their hashes.
#include "engine/movers/postgres/delta.h"

#include "engine/movers/postgres/numbers.h"

typedef struct {
    NumberCopy copy;
    bool has_ended;
    KeyedRow row;
    int64_t hash;
} KeyWalk;

bool delta_is_whole(const Delta *delta)
{
    return !delta->is_vague && !delta->wanted.is_broken && !delta->surplus.is_broken;
}

void delta_clear(Delta *delta)
{
    row_list_clear(&delta->wanted);
    row_list_clear(&delta->surplus);
}

static void step(KeyWalk *walk, Delta *delta)
{
    Bytes fields;
    walk->has_ended = !number_copy_next(&walk->copy, &fields);
    if (walk->has_ended)
        return;
    const bool is_first = delta->rows[walk->copy.session->side]++ == 0;
    Bytes number = bytes_take_field(&fields);
    Bytes hash = bytes_take_field(&fields);
    Bytes ctid = bytes_take_field(&fields);
    const int64_t last = walk->row.number;
    delta->is_vague |= !bytes_take_number(&number, NUMBER_BYTES, &walk->row.number) ||
                       (!is_first && walk->row.number <= last);
    bytes_take_number(&hash, NUMBER_BYTES, &walk->hash);
    bytes_take_number(&ctid, CTID_BYTES, &walk->row.ctid);
}

static void walk_both(Delta *delta, const Sides *sides)
{
    KeyWalk source = {.copy.session = sides->sessions.source};
    KeyWalk target = {.copy.session = sides->sessions.target};
    step(&source, delta);
    step(&target, delta);
    while (!source.has_ended || !target.has_ended) {
        const bool is_on_source =
            !source.has_ended && (target.has_ended || source.row.number <= target.row.number);
        const bool is_on_target =
            !target.has_ended && (source.has_ended || target.row.number <= source.row.number);
        if (!is_on_source)
            row_list_add(&delta->surplus, target.row);
        else if (!is_on_target || source.hash != target.hash)
            row_list_add(&delta->wanted, source.row);
        if (is_on_source)
            step(&source, delta);
        if (is_on_target)
            step(&target, delta);
    }
}

bool delta_compare(Delta *delta, const Sides *sides, const char *filter, GError **error)
{
    const Recipe *recipe = sides->transfer.recipe;
    const char *number = recipe_sql(recipe, PART_KEY_NUMBER);
    // The server gives a column the name of the one that it casts, and would sort by that.
    g_autofree char *of_target = sql_format("%s::pg_catalog.int8 AS dmfs_key, %s AS dmfs_hash",
                                            number, recipe_sql(recipe, PART_ROW_HASH));
    g_autofree char *of_source =
        sql_format("%s%s", of_target, recipe->fetches_by_ctid ? ", ctid" : "");
    const RowQuestion question = {
        {[SIDE_SOURCE] = of_source, [SIDE_TARGET] = of_target}, filter, number, .is_binary = true};
    *delta = (Delta){.wanted.has_ctids = recipe->fetches_by_ctid};
    if (!question_ask(sides, &question, error))
        return false;
    walk_both(delta, sides);
    return question_finish(sides, &question, error);
}
