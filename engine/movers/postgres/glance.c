// Surveys the small tables of a sync many at once, as a query for each would take most of the run.
#include "engine/movers/postgres/glance.h"

#include "engine/base/text.h"
#include "engine/movers/postgres/match.h"
#include "engine/movers/postgres/peek.h"
#include "engine/movers/postgres/survey.h"

enum {
    SMALL_BYTES = 1 << 20,
    BATCH_TABLES = 100, // each is locked, with its indexes
};

typedef struct {
    const Inventory *inventory;
    GPtrArray *moves;
    json_t **surveys[SIDE_COUNT]; // by the place of the move
} Glance;

static const Table *table_on(const Move *move, Side side)
{
    return side == SIDE_SOURCE ? &move->source : &move->target;
}

static void survey_batch(const Glance *glance, Side side, guint first, guint end)
{
    Session *session = side == SIDE_SOURCE ? glance->inventory->source : glance->inventory->target;
    g_autoptr(GString) oids = g_string_new(NULL);
    for (guint i = first; i < end; i++)
        text_append_number(sql_separate(oids, ","), table_on(glance->moves->pdata[i], side)->oid);
    g_autoptr(PGresult) small =
        peek(session, NULL,
             WAIT_BRIEFLY "SELECT n - 1 FROM unnest('{%s}'::oid[]) WITH ORDINALITY t(oid, n)"
                          " WHERE pg_relation_size(oid) <= %s",
             oids->str, text_number(SMALL_BYTES).text);
    const int count = PQntuples(small);
    SurveySubject subjects[BATCH_TABLES];
    for (int row = 0; row < count; row++) {
        const Move *move = glance->moves->pdata[first + result_number(small, row, 0)];
        subjects[row] =
            (SurveySubject){table_on(move, side)->quoted, match_terms(glance->inventory, move),
                            move->task.memory, side, .skips_rows = move_creates_table(move)};
    }
    g_autofree char *script = count > 0 ? subjects_ask(subjects, (guint)count) : NULL;
    g_autoptr(PGresult) answers = script ? peek(session, NULL, WAIT_BRIEFLY "%s", script) : NULL;
    for (int row = 0; row < PQntuples(answers); row++) {
        guint place = 0;
        json_t *survey = subjects_answer(answers, row, &place);
        glance->surveys[side][first + result_number(small, (int)place, 0)] = survey;
    }
}

static bool survey_side(Side side, void *data, GError **error G_GNUC_UNUSED)
{
    const Glance *glance = data;
    for (guint first = 0; first < glance->moves->len; first += BATCH_TABLES)
        survey_batch(glance, side, first, MIN(first + BATCH_TABLES, glance->moves->len));
    return true;
}

static bool is_worth_a_glance(const Move *move)
{
    return move->task.is_sync && !move->error && !move->task.wants_checksum &&
           move->source.kind == RELATION_TABLE && move_layout(move)->kind == RELATION_TABLE &&
           !match_doubt(move);
}

void glances_take(const Inventory *inventory)
{
    g_autoptr(GPtrArray) moves = g_ptr_array_new();
    for (guint i = 0; i < inventory->moves->len; i++) {
        if (is_worth_a_glance(inventory->moves->pdata[i]))
            g_ptr_array_add(moves, inventory->moves->pdata[i]);
    }
    g_autofree json_t **of_source = g_new0(json_t *, moves->len);
    g_autofree json_t **of_target = g_new0(json_t *, moves->len);
    Glance glance = {inventory, moves, {[SIDE_SOURCE] = of_source, [SIDE_TARGET] = of_target}};
    on_both_sides(survey_side, &glance, NULL);
    for (guint i = 0; i < moves->len; i++) {
        Move *move = moves->pdata[i];
        if (of_source[i] && (of_target[i] || move_creates_table(move)))
            move->surveys = json_pack("{sO sO*}", "source", of_source[i], "target", of_target[i]);
        move->is_untouched = surveys_show_no_change(move->surveys, move->task.memory);
        json_decref(of_source[i]);
        json_decref(of_target[i]);
    }
}
