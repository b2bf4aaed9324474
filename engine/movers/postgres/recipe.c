// How one table is copied: the SQL that `begin` works out, and leaves as the task's note.
#include "engine/movers/postgres/recipe.h"

#include "engine/movers/common/reply.h"

#include <zlib.h>

enum {
    NOTE_BYTES = REPLY_LINE_BYTES - 4096, // the rest of the line has the object's name
    SMALLEST_WINDOW_BITS = 9,
};

// They go without their names, as a note is written and read a dozen times on its way.
#define FIELD(name) offsetof(Recipe, name)

static const glong NUMBERS[] = {FIELD(streams), FIELD(pages),     FIELD(row_overhead),
                                FIELD(bytes),   FIELD(deletions), FIELD(creation_order)};
static const glong FLAGS[] = {
    FIELD(is_binary),        FIELD(is_deferred),      FIELD(is_fetched),
    FIELD(reads_view),       FIELD(is_plain),         FIELD(creates_table),
    FIELD(is_partitioned),   FIELD(source_keeps_key), FIELD(reads_partitions),
    FIELD(has_number_index), FIELD(fetches_by_ctid),  FIELD(is_untouched),
    FIELD(bars_patches),     FIELD(names_leaves)};

Recipe *recipe_new(void)
{
    Recipe *recipe = g_new0(Recipe, 1);
    for (RecipePart part = 0; part < PART_COUNT; part++)
        recipe->sql[part] = g_string_new(NULL);
    recipe->ties = json_array();
    return recipe;
}

void recipe_free(Recipe *recipe)
{
    for (RecipePart part = 0; part < PART_COUNT; part++)
        g_string_free(recipe->sql[part], true);
    json_decref(recipe->ties);
    g_free(recipe);
}

void recipe_leave_untouched(Recipe *recipe)
{
    recipe->is_untouched = true;
    for (RecipePart part = 0; part < PART_COUNT; part++) {
        if (part != PART_SOURCE && part != PART_TARGET && part != PART_COUNTERS &&
            part != PART_SURVEYS && part != PART_REMARKS)
            g_string_truncate(recipe->sql[part], 0);
    }
}

// The SQL for thousands of partitions fits on a line only when it is compressed. Also, JSON takes
// only UTF-8, and a definition from a SQL_ASCII database may hold any bytes.
static json_t *pack_sql(const Recipe *recipe)
{
    g_autoptr(GString) parts = g_string_new(NULL);
    for (RecipePart part = 0; part < PART_COUNT; part++)
        g_string_append_len(parts, recipe_sql(recipe, part), (gssize)recipe->sql[part]->len + 1);
    // To clear zlib's usual tables takes longer than to compress a short note.
    const int bits = CLAMP((int)g_bit_storage(parts->len), SMALLEST_WINDOW_BITS, MAX_WBITS);
    z_stream stream = {.next_in = (Bytef *)parts->str, .avail_in = (uInt)parts->len};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, bits, bits - 7, Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("out of memory");
    stream.avail_out = (uInt)deflateBound(&stream, parts->len);
    g_autofree Bytef *packed = stream.next_out = g_malloc(stream.avail_out);
    deflate(&stream, Z_FINISH);
    g_autofree char *text = g_base64_encode(packed, stream.total_out);
    deflateEnd(&stream);
    return json_pack("{ss sI}", "packed", text, "bytes", (json_int_t)parts->len);
}

static bool unpack_sql(const json_t *sql, Recipe *recipe)
{
    gsize length = 0;
    g_autofree Bytef *packed = g_base64_decode(field_text(sql, "packed") ?: "", &length);
    uLongf bytes = (uLongf)field_number(sql, "bytes");
    g_autofree char *parts = g_malloc0(bytes + PART_COUNT);
    if (uncompress((Bytef *)parts, &bytes, packed, length) != Z_OK)
        return false;
    const char *next = parts;
    for (RecipePart part = 0; part < PART_COUNT; part++)
        next += g_string_assign(recipe->sql[part], next)->len + 1;
    return true;
}

json_t *recipe_to_note(const Recipe *recipe, GError **error)
{
    g_autoptr(json_t) note =
        json_pack("{so sO s[]}", "sql", pack_sql(recipe), "ties", recipe->ties, "numbers");
    for (size_t i = 0; i < G_N_ELEMENTS(NUMBERS); i++)
        json_array_append_new(json_object_get(note, "numbers"),
                              json_integer(G_STRUCT_MEMBER(int64_t, recipe, NUMBERS[i])));
    json_int_t flags = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(FLAGS); i++)
        flags |= (json_int_t)G_STRUCT_MEMBER(bool, recipe, FLAGS[i]) << i;
    json_object_set_new(note, "flags", json_integer(flags));
    const size_t bytes = json_dumpb(note, NULL, 0, JSON_COMPACT);
    if (bytes <= NOTE_BYTES)
        return g_steal_pointer(&note);
    error_set(error, E2BIG,
              "the SQL for this table takes %zu bytes compressed, and may take %d; create the "
              "table on the target first, or copy its partitions one by one",
              bytes, NOTE_BYTES);
    return NULL;
}

Recipe *recipe_from_note(const json_t *note, GError **error)
{
    g_autoptr(Recipe) recipe = recipe_new();
    if (!unpack_sql(json_object_get(note, "sql"), recipe)) {
        error_set(error, EINVAL, "%s",
                  field_text(note, "error") ?: "the task has no note from this mover's begin step");
        return NULL;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(NUMBERS); i++)
        G_STRUCT_MEMBER(int64_t, recipe, NUMBERS[i]) =
            json_integer_value(json_array_get(json_object_get(note, "numbers"), i));
    for (size_t i = 0; i < G_N_ELEMENTS(FLAGS); i++)
        G_STRUCT_MEMBER(bool, recipe, FLAGS[i]) = field_number(note, "flags") >> i & 1;
    json_array_extend(recipe->ties, json_object_get(note, "ties"));
    return g_steal_pointer(&recipe);
}
