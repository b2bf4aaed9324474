// A target of the kind postgres. The PostgreSQL mover's code loads, stages and publishes; this
// tells it the tables, and feeds it their rows.
#include "engine/base/text.h"
#include "engine/movers/common/deferred.h"
#include "engine/movers/odbc/outline.h"
#include "engine/movers/odbc/postgres.h"
#include "engine/movers/odbc/sink.h"
#include "engine/movers/postgres/begin.h"
#include "engine/movers/postgres/check.h"
#include "engine/movers/postgres/definition.h"
#include "engine/movers/postgres/key.h"
#include "engine/movers/postgres/peek.h"
#include "engine/movers/postgres/relay.h"
#include "engine/movers/postgres/steps.h"
#include "engine/movers/postgres/ties.h"

static json_t *ask(void *session, const char *sql, GError **error)
{
    g_autoptr(PGresult) result = peek(session, error, "%s", sql);
    json_t *rows = result ? json_array() : NULL;
    for (int row = 0; row < PQntuples(result); row++) {
        json_t *texts = json_array();
        json_array_append_new(rows, texts);
        for (int column = 0; column < PQnfields(result); column++) {
            const char *text = result_text(result, row, column);
            g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
            json_array_append_new(texts, valid ? json_string(valid) : json_null());
        }
    }
    return rows;
}

Dictionary postgres_dictionary(Session *session)
{
    return (Dictionary){&POSTGRESQL, ask, session};
}

// The rows come as the target's columns would write them. So its source is a table like that.
static void describe_move(Inventory *inventory, Move *move, const Passage *passage)
{
    const Table *target = &move->target;
    table_clear(&move->source);
    table_init(&move->source, target->schema, target->name);
    move->source.kind = RELATION_TABLE;
    move->streams = field_number(passage->note, "streams");
    move->feeding = json_incref(passage->note);
    for (guint i = 0; i < passage->filled->len; i++) {
        const Attribute *attribute = passage->filled->pdata[i];
        const Column column = {.name = intern(attribute->name),
                               .type = intern(attribute->type),
                               .is_key = g_ptr_array_find(passage->target->key, attribute, NULL)};
        g_array_append_val(move->source.columns, column);
    }
    if (!passage->creates_table)
        return;
    const Relation table = {target->schema, target->name, target->quoted, .kind = RELATION_TABLE};
    g_array_append_val(move->source.relations, table);
    g_autofree char *declarations = layout_declarations(passage->target);
    g_autofree char *sql = sql_format("CREATE TABLE %s (%s);", target->quoted, declarations);
    g_ptr_array_add(move->entries, dump_add_entry(inventory->entries, ENTRY_BEFORE_ROWS, sql));
    g_autofree char *key = attributes_join(passage->target->key, "<column>", ", ");
    move->primary_key = *key ? intern(key) : NULL;
}

static bool take_inventory(Inventory *inventory, Outline *outline, const Source *source,
                           const json_t *request, GError **error)
{
    const Dictionary dictionary = postgres_dictionary(inventory->target);
    inventory->charset = "UTF8";
    if (!inventory_read(inventory, json_object_get(request, "objects"), error) ||
        !outline_draw(outline, request, source, &dictionary, error))
        return false;
    for (guint i = 0; i < inventory->moves->len; i++) {
        Move *move = inventory->moves->pdata[i];
        Prospect *prospect = outline_at(outline, i);
        if (!move->error && prospect->passage)
            describe_move(inventory, move, prospect->passage);
        else if (!move->error)
            move->error = g_steal_pointer(&prospect->error);
    }
    definitions_place_all(inventory);
    return inventory_tie_by_target_keys(inventory, error) && keys_choose(inventory, error) &&
           ties_check_locks(inventory, error);
}

static bool check(const Source *source, const json_t *request, Response *response G_GNUC_UNUSED,
                  GError **error)
{
    g_autoptr(Session) target = session_open(request, SIDE_TARGET, error);
    g_auto(Outline) outline = {0};
    g_auto(Inventory) inventory = {.target = target, .is_trial = true};
    if (!target || !take_inventory(&inventory, &outline, source, request, error))
        return false;
    check_report(&inventory);
    return true;
}

// To create one that exists takes a right that the role may lack. After a failure, the table's own
// creation says what is missing.
static void create_schemas(const Inventory *inventory)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < inventory->moves->len; i++) {
        const Move *move = inventory->moves->pdata[i];
        const char *schema = move->target.schema;
        if (!move_creates_table(move) || !g_hash_table_add(seen, (void *)schema))
            continue;
        g_autoptr(PGresult) found = session_query(
            inventory->target, NULL, "SELECT FROM pg_namespace WHERE nspname = %L", schema);
        if (PQntuples(found) == 0)
            session_run(inventory->target, NULL, "CREATE SCHEMA %I", schema);
    }
}

static bool begin(const Source *source, const json_t *request, Response *response, GError **error)
{
    begin_release();
    g_auto(SessionPair) sessions = {.target = session_open(request, SIDE_TARGET, error)};
    g_auto(Outline) outline = {0};
    g_auto(Inventory) inventory = {.target = sessions.target};
    if (!sessions.target || !take_inventory(&inventory, &outline, source, request, error))
        return false;
    create_schemas(&inventory);
    if (!begin_leave_notes(&inventory, &sessions, request, error))
        return false;
    source->release();
    response->result = json_incref(outline.context);
    return true;
}

typedef struct {
    Relay *relay;
    size_t width;
    GString *line;
} Encoder;

static void append_escaped(GString *line, const char *text)
{
    static const char SPECIAL[] = "\\\t\n\r";
    for (;;) {
        const size_t plain = strcspn(text, SPECIAL);
        text_append_length(line, text, plain);
        if (!text[plain])
            return;
        const char escape[] = {'\\', "\\tnr"[strchr(SPECIAL, text[plain]) - SPECIAL]};
        text_append_length(line, escape, sizeof escape);
        text += plain + 1;
    }
}

// In COPY's text format.
static bool encode(void *data, Value *row, GError **error)
{
    const Encoder *encoder = data;
    GString *line = g_string_truncate(encoder->line, 0);
    for (const Value *value = row; value < row + encoder->width; value++) {
        if (!value->bytes)
            text_append(line, "\\N");
        else if (value->form == FORM_BYTES)
            hex_append(g_string_append(line, "\\\\x"), value->bytes, value->length);
        else
            append_escaped(line, value->bytes);
        if (value->bytes && value->form == FORM_INSTANT && g_ascii_isdigit(*value->bytes))
            text_append(line, " +00");
        text_append_length(line, value + 1 < row + encoder->width ? "\t" : "\n", 1);
    }
    return relay_feed(encoder->relay, line->str, line->len, error);
}

typedef struct {
    const Source *source;
    GHashTable *readings; // by their objects' names
} Feeding;

static bool feed(void *data, const Recipe *recipe, int64_t stream, Relay *relay, GError **error)
{
    const Feeding *feeding = data;
    const Reading *reading =
        g_hash_table_lookup(feeding->readings, recipe_sql(recipe, PART_SOURCE));
    g_autoptr(GString) line = g_string_new(NULL);
    Encoder encoder = {relay, reading->passage->lanes->len, line};
    g_auto(Converter) converter = converter_make(reading->passage, encode, &encoder);
    return feeding->source->read(reading, stream, &converter, error);
}

// `note` is the PostgreSQL mover's.
static bool add_reading(const Feeding *feeding, const json_t *note, const json_t *request,
                        const json_t *task, GError **error)
{
    g_autoptr(Recipe) recipe = recipe_from_note(note, error);
    Assignment assignment;
    if (!recipe || !assignment_read(task, &assignment, error))
        return false;
    // A table's rows are read either by its task or by the end step.
    if (recipe->is_fetched != (json_object_get(request, "deferred") != NULL))
        return true;
    Reading *reading = reading_new(json_object_get(note, "feeding"), request, task, error);
    if (!reading)
        return false;
    g_hash_table_insert(feeding->readings, (void *)reading->passage->task.object, reading);
    // One that is fetched is read on one stream, whatever its task was given.
    assignment.data_streams = MIN(assignment.data_streams, recipe->streams);
    return reading_start(reading, feeding->source, &assignment, error);
}

static bool run_fed(Handler *step, const Source *source, const json_t *request, Response *response,
                    GError **error)
{
    g_autoptr(GHashTable) readings =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, reading_free);
    Feeding feeding = {source, readings};
    const json_t *task = json_object_get(request, "task");
    const json_t *deferred = json_object_get(request, "deferred");
    bool is_done =
        !task || add_reading(&feeding, json_object_get(request, "note"), request, task, error);
    for (size_t i = 0; is_done && i < json_array_size(deferred); i++) {
        const json_t *entry = json_array_get(deferred, i);
        is_done = add_reading(&feeding, deferred_note(entry), request,
                              json_object_get(entry, "task"), error);
    }
    const Feeder feeder = {feed, &feeding};
    feeder_install(&feeder);
    is_done = is_done && step(request, response, error);
    feeder_install(NULL);
    source->rest();
    return is_done;
}

static bool copy(const Source *source, const json_t *request, Response *response, GError **error)
{
    return run_fed(step_copy, source, request, response, error);
}

static bool end(const Source *source, const json_t *request, Response *response, GError **error)
{
    return run_fed(step_end, source, request, response, error);
}

static void release(void)
{
    copy_release();
    begin_release();
}

const Sink POSTGRES_SINK = {check, begin, copy, end, release};
