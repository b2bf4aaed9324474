// A source of the kind postgres. The PostgreSQL mover's code reads it, in one snapshot for the run.
#include "engine/movers/odbc/postgres.h"
#include "engine/movers/odbc/source.h"
#include "engine/movers/postgres/compose.h"
#include "engine/movers/postgres/moment.h"
#include "engine/movers/postgres/pair.h"
#include "engine/movers/postgres/peek.h"
#include "engine/movers/postgres/relay.h"
#include "engine/movers/postgres/snapshot.h"

// In the process that has answered begin, the source holds the snapshot. In the others it is the
// first stream's.
static SessionPair kept;
static Inventory inventory;

static void release(void)
{
    inventory_clear(&inventory);
    pair_close(&kept);
}

static json_t *open_source(const json_t *request, Dictionary *dictionary, GError **error)
{
    release();
    if (!pair_ensure_side(&kept, SIDE_SOURCE, request, error))
        return NULL;
    *dictionary = postgres_dictionary(kept.source);
    inventory = (Inventory){.source = kept.source};
    g_autoptr(json_t) context = snapshot_export(kept.source, request, error);
    if (!context || !inventory_read(&inventory, json_object_get(request, "objects"), error) ||
        !moment_pin(&inventory, error))
        return NULL;
    snapshot_log(context);
    return g_steal_pointer(&context);
}

static Layout *describe(size_t place, const Assignment *task, GError **error)
{
    Move *move = inventory.moves->pdata[place];
    if (move->error) {
        g_propagate_error(error, g_steal_pointer(&move->error));
        return NULL;
    }
    const Dictionary dictionary = postgres_dictionary(kept.source);
    return layout_ask(&dictionary, task->database, task->table, error);
}

static char *list_values(const Passage *passage)
{
    GString *values = g_string_new(NULL);
    for (guint i = 0; i < passage->lanes->len; i++)
        convert_append_reading(&POSTGRESQL, passage_lane(passage, i)->from,
                               sql_separate(values, ","));
    return g_string_free(values, false);
}

static bool probe(size_t place, const Passage *passage, GError **error)
{
    g_autofree char *values = list_values(passage);
    g_autofree char *query = move_select(&inventory, inventory.moves->pdata[place], values, error);
    g_autoptr(PGresult) none =
        query ? peek(kept.source, error, USERS_PATH "%s LIMIT 0", query) : NULL;
    return none != NULL;
}

static bool prepare(size_t place, Passage *passage, GError **error)
{
    const Move *move = inventory.moves->pdata[place];
    g_autoptr(Recipe) recipe = recipe_new();
    g_autofree char *values = list_values(passage);
    compose_source(&inventory, move, recipe);
    sql_append(recipe->sql[PART_SELECT], "SELECT %s FROM %s%s", values, table_only(&move->source),
               move->source.quoted);
    g_string_append(recipe->sql[PART_COPY_OPTIONS], "ENCODING 'UTF8'");
    json_object_set_new(passage->note, "streams", json_integer(recipe->streams));
    return json_object_set_new(passage->note, "recipe", recipe_to_note(recipe, error)) == 0;
}

static char unescape(char letter)
{
    static const char LETTERS[] = "bfnrtv";
    const char *known = strchr(LETTERS, letter);
    return (char)(known ? "\b\f\n\r\t\v"[known - LETTERS] : letter);
}

// Cuts a line of COPY's text format into its values, in place.
static void split(char *line, Value *row, size_t width)
{
    for (size_t i = 0; i < width; i++) {
        const bool is_null = line[0] == '\\' && line[1] == 'N';
        char *start = line;
        char *end = line += strcspn(line, "\t\n\\");
        for (; *line != '\t' && *line != '\n'; line++)
            *end++ = (char)(*line == '\\' ? unescape(*++line) : *line);
        *end = '\0';
        line++;
        row[i] = (Value){.bytes = is_null ? NULL : start, .length = (size_t)(end - start)};
    }
}

static bool pass_rows(Session *source, Converter *converter, GError **error)
{
    const size_t width = converter->passage->lanes->len;
    g_autofree Value *row = g_new(Value, width);
    for (;;) {
        char *line = NULL;
        const int length = PQgetCopyData(source->connection, &line, false);
        if (length < 0)
            return length == -1 || session_refuse(source, error);
        split(line, row, width);
        const bool is_taken = converter_take(converter, row, error);
        PQfreemem(line);
        if (!is_taken)
            return false;
    }
}

static bool read_stream(const Reading *reading, int64_t stream, Converter *converter,
                        GError **error)
{
    g_autoptr(Recipe) recipe =
        recipe_from_note(json_object_get(reading->passage->note, "recipe"), error);
    g_auto(SessionPair) own = {0};
    SessionPair *sessions = stream == 0 ? &kept : &own;
    if (!recipe || !pair_ensure_side(sessions, SIDE_SOURCE, reading->systems, error))
        return false;
    recipe->streams = reading->streams;
    const Transfer transfer = {recipe, .context = reading->context};
    if (relay_ask(&transfer, stream, sessions->source, error) &&
        pass_rows(sessions->source, converter, error) &&
        relay_confirm(&transfer, sessions->source, NULL, error))
        return true;
    pair_close(sessions);
    return false;
}

const Source POSTGRES_SOURCE = {.open = open_source,
                                .describe = describe,
                                .prepare = prepare,
                                .probe = probe,
                                .read = read_stream,
                                .release = release};
