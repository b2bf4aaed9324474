// Finds the rows that differ from the keys of both sides alone, where the memory can be trusted.
#include "engine/movers/postgres/roll.h"

#include "engine/movers/postgres/numbers.h"
#include "engine/movers/postgres/survey.h"

enum {
    NEIGHBOURS = 32, // in one KeyedRow
    PART_BITS = 5,
    PARTS = 1 << PART_BITS,
    DEEPEST = 6,
    MOST_IN_MEMORY = 50000,
};

#define JOINED(bytes) "pg_catalog.string_agg(" bytes ", NULL)"

// The rows of one side, divided by some bits of a hash of their numbers.
typedef struct {
    RowList parts[PARTS];
} Pile;

typedef struct {
    Delta *delta;
    const Sides *sides;
    bool has_suspects;
    Pile piles[SIDE_COUNT];
} Roll;

// Each depth uses up some more of the hash's bits, from the top.
static uint64_t hash_bits(int64_t number, unsigned depth, unsigned bits)
{
    return (uint64_t)number * UINT64_C(0x9e3779b97f4a7c15) << depth * PART_BITS >> (64 - bits);
}

static void pile_add(Pile *pile, unsigned depth, KeyedRow row)
{
    if (row.present)
        row_list_add(&pile->parts[hash_bits(row.number, depth, PART_BITS)], row);
}

// Rows with plain numbers mostly follow one another, and need no ctid. So they share a KeyedRow.
static void add_row(Roll *roll, Side side, KeyedRow *open, KeyedRow row)
{
    const unsigned place = roll->delta->wanted.has_ctids ? 0 : (uint64_t)row.number % NEIGHBOURS;
    row.number -= place;
    if (row.number != open->number || (open->present >> place & 1) || !open->present) {
        pile_add(&roll->piles[side], 0, *open);
        *open = (KeyedRow){row.number, .ctid = row.ctid};
    }
    open->present |= 1U << place;
    open->suspect |= row.suspect << place;
}

// A row of the answer has three lists: numbers, those of the suspects among them, and ctids.
static int64_t read_lists(Roll *roll, Side side, Bytes fields, KeyedRow *open)
{
    Bytes numbers = bytes_take_field(&fields);
    Bytes suspects = bytes_take_field(&fields);
    Bytes ctids = bytes_take_field(&fields);
    int64_t rows = 0, suspect = 0;
    bool has_suspect = bytes_take_number(&suspects, NUMBER_BYTES, &suspect);
    for (KeyedRow row = {0}; bytes_take_number(&numbers, NUMBER_BYTES, &row.number); rows++) {
        bytes_take_number(&ctids, CTID_BYTES, &row.ctid);
        row.suspect = has_suspect && row.number == suspect;
        if (row.suspect)
            has_suspect = bytes_take_number(&suspects, NUMBER_BYTES, &suspect);
        // In this order, the source reads them again as they lie.
        if (row.suspect && side == SIDE_SOURCE && !roll->has_suspects)
            row_list_add(&roll->delta->wanted, row);
        add_row(roll, side, open, row);
    }
    return rows;
}

static bool read_side(Side side, void *data, GError **error G_GNUC_UNUSED)
{
    Roll *roll = data;
    const SessionPair *sessions = &roll->sides->sessions;
    NumberCopy copy = {.session = side == SIDE_SOURCE ? sessions->source : sessions->target};
    KeyedRow open = {0};
    for (Bytes fields; number_copy_next(&copy, &fields);)
        roll->delta->rows[side] += read_lists(roll, side, fields, &open);
    pile_add(&roll->piles[side], 0, open);
    return true;
}

static void note_each(RowList *list, KeyedRow rows, uint32_t places)
{
    for (; places != 0; places &= places - 1)
        row_list_add(list, (KeyedRow){rows.number + __builtin_ctz(places), .ctid = rows.ctid});
}

// What both sides have under one number.
typedef struct {
    int64_t number;
    KeyedRow of[SIDE_COUNT];
} Meeting;

static bool is_taken(const Meeting *meeting)
{
    return meeting->of[SIDE_SOURCE].present || meeting->of[SIDE_TARGET].present;
}

static void match_in_memory(Delta *delta, RowList *lists[SIDE_COUNT], int64_t length,
                            unsigned depth)
{
    const unsigned bits = g_bit_storage((gulong)(length + length / 4));
    const size_t size = (size_t)1 << bits;
    g_autofree Meeting *table = g_new0(Meeting, size);
    FOR_EACH_SIDE (side) {
        for (KeyedRow row; row_list_next(lists[side], &row);) {
            size_t place = hash_bits(row.number, depth, bits);
            while (is_taken(&table[place]) && table[place].number != row.number)
                place = (place + 1) % size;
            KeyedRow *known = &table[place].of[side];
            delta->is_vague |= (known->present & row.present) != 0;
            row.present |= known->present;
            row.suspect |= known->suspect;
            table[place].number = row.number;
            *known = row;
        }
    }
    for (size_t place = 0; place < size; place++) {
        const KeyedRow source = table[place].of[SIDE_SOURCE], target = table[place].of[SIDE_TARGET];
        const uint32_t trusted = target.present & ~target.suspect;
        note_each(&delta->wanted, source, source.present & ~source.suspect & ~trusted);
        note_each(&delta->surplus, target, target.present & ~source.present);
    }
}

static void match_piles(Delta *delta, Pile piles[SIDE_COUNT], unsigned depth);

static void match_in_parts(Delta *delta, RowList *lists[SIDE_COUNT], unsigned depth)
{
    Pile piles[SIDE_COUNT] = {0};
    FOR_EACH_SIDE (side) {
        for (KeyedRow row; row_list_next(lists[side], &row);)
            pile_add(&piles[side], depth, row);
    }
    match_piles(delta, piles, depth);
}

// It empties them.
static void match_piles(Delta *delta, Pile piles[SIDE_COUNT], unsigned depth)
{
    for (size_t part = 0; part < PARTS; part++) {
        RowList *lists[SIDE_COUNT] = {[SIDE_SOURCE] = &piles[SIDE_SOURCE].parts[part],
                                      [SIDE_TARGET] = &piles[SIDE_TARGET].parts[part]};
        const int64_t length = lists[SIDE_SOURCE]->length + lists[SIDE_TARGET]->length;
        // Only one number many times over would stay together for so long.
        delta->is_vague |= depth == DEEPEST;
        if (!delta->is_vague && length <= MOST_IN_MEMORY)
            match_in_memory(delta, lists, length, depth + 1);
        else if (!delta->is_vague)
            match_in_parts(delta, lists, depth + 1);
        FOR_EACH_SIDE (side) {
            delta->is_vague |= lists[side]->is_broken;
            row_list_clear(lists[side]);
        }
    }
}

static char *list_columns(const Sides *sides, const json_t *memory, Side side, bool is_paged)
{
    const Recipe *recipe = sides->transfer.recipe;
    const SurveySubject subject = subject_of(sides, side, memory);
    // A NULL would be left out, so it stands as one number twice.
    g_autofree char *number = sql_format(
        recipe->source_keeps_key ? "pg_catalog.int8send(%s)"
                                 : "coalesce(pg_catalog.int8send(%s), "
                                   "pg_catalog.uuid_send('00000000000000000000000000000000'))",
        recipe_sql(recipe, PART_KEY_NUMBER));
    g_autoptr(GString) suspicion = g_string_new(NULL);
    subject_append_suspicion(suspicion, &subject);
    GString *out = g_string_new(NULL);
    if (is_paged)
        sql_append(out, JOINED("%s") ", " JOINED("%s") " FILTER (WHERE %s)", number, number,
                   suspicion->str);
    else
        sql_append(out, "%s, CASE WHEN %s THEN %s END", number, suspicion->str, number);
    if (recipe->fetches_by_ctid)
        g_string_append(out, is_paged ? ", " JOINED("pg_catalog.tidsend(ctid)") : ", ctid");
    return g_string_free(out, false);
}

bool roll_call(Delta *delta, const Sides *sides, const json_t *memory, bool has_suspects,
               GError **error)
{
    RowQuestion question = {.is_binary = true};
    FOR_EACH_SIDE (side)
        question.is_paged[side] = question_can_page(sides, side);
    g_autofree char *of_source =
        list_columns(sides, memory, SIDE_SOURCE, question.is_paged[SIDE_SOURCE]);
    g_autofree char *of_target =
        list_columns(sides, memory, SIDE_TARGET, question.is_paged[SIDE_TARGET]);
    question.columns[SIDE_SOURCE] = of_source;
    question.columns[SIDE_TARGET] = of_target;
    const bool has_ctids = sides->transfer.recipe->fetches_by_ctid;
    *delta = (Delta){.wanted.has_ctids = has_ctids, .surplus.has_ctids = has_ctids};
    if (!question_ask(sides, &question, error))
        return false;
    Roll roll = {delta, sides, .has_suspects = has_suspects};
    on_both_sides(read_side, &roll, NULL);
    const bool is_read = question_finish(sides, &question, error);
    delta->is_vague = !is_read;
    match_piles(delta, roll.piles, 0);
    return is_read;
}
