// Counts a table's rows on each side, and how many may have been written since the last sync.
#include "engine/movers/postgres/survey.h"

#include "engine/base/text.h"
#include "engine/movers/postgres/receipt.h"

enum {
    // A row keeps only 32 bits of the number, and the server compares those as signed.
    WIDEST_WINDOW = 1 << 30,
};

#define SNAPSHOT(end) "pg_catalog.txid_snapshot_" end "(pg_catalog.txid_current_snapshot())"
#define AGE_OF(number) "pg_catalog.age((" number " & 4294967295)::pg_catalog.text::pg_catalog.xid)"

static const json_t *side_of(const json_t *surveys, Side side)
{
    return json_object_get(surveys, side_name(side));
}

int64_t survey_count(const json_t *surveys, Side side, SurveyCount count)
{
    const json_t *counts = json_object_get(side_of(surveys, side), "counts");
    return json_integer_value(json_array_get(counts, MIN(count, json_array_size(counts) - 1)));
}

void surveys_scale(json_t *surveys, int64_t factor)
{
    FOR_EACH_SIDE (side) {
        const json_t *counts = json_object_get(side_of(surveys, side), "counts");
        for (size_t i = 0; i < json_array_size(counts); i++)
            json_integer_set(json_array_get(counts, i),
                             json_integer_value(json_array_get(counts, i)) * factor);
    }
}

SurveySubject subject_of(const Sides *sides, Side side, const json_t *memory)
{
    const Recipe *recipe = sides->transfer.recipe;
    const bool is_source = side == SIDE_SOURCE;
    return (SurveySubject){recipe_sql(recipe, is_source ? PART_SOURCE : PART_TARGET),
                           recipe_sql(recipe, PART_TERMS),
                           memory,
                           side,
                           is_source ? recipe->reads_partitions : recipe->is_partitioned,
                           .is_asked_by_writer = !is_source && sides->holds_target};
}

// A frozen row keeps its number, which comes round again after a wraparound. That makes a suspect
// of an old row, but never the other way round. Ages count from the asking transaction's number, or
// from the next to be given out if it has none.
static void append_window(GString *out, const SurveySubject *subject, const char *start)
{
    const json_t *then = side_of(subject->memory, subject->side);
    sql_append(out,
               "pg_catalog.age(xmin) <= (SELECT pg_catalog.age('%s'::pg_catalog.xid))"
               " AND pg_catalog.age(xmin) > %s",
               text_number((uint32_t)field_number(then, start)).text,
               subject->is_asked_by_writer ? "(SELECT " AGE_OF(SNAPSHOT("xmax")) ")" : "0");
    const json_t *own = json_object_get(then, "own");
    for (size_t i = 0; i < json_array_size(own); i++)
        sql_append(out, " AND xmin <> '%s'",
                   text_number((uint32_t)json_integer_value(json_array_get(own, i))).text);
}

void subject_append_suspicion(GString *out, const SurveySubject *subject)
{
    append_window(out, subject, "horizon");
    if (!subject->is_partitioned)
        return;
    sql_append(out,
               " OR tableoid IN (SELECT (pg_catalog.pg_partition_tree(inhrelid)).relid"
               " FROM pg_catalog.pg_inherits"
               " WHERE inhparent IN (SELECT relid FROM pg_catalog.pg_partition_tree(%L)) AND ",
               subject->table);
    append_window(out, subject, "horizon");
    g_string_append_c(out, ')');
}

// Most often no transaction was open, and all suspects are fresh.
static void append_counts(GString *out, const SurveySubject *subject)
{
    const json_t *then = side_of(subject->memory, subject->side);
    g_string_append(out, "ARRAY[pg_catalog.count(*)");
    if (then) {
        g_string_append(out, ", pg_catalog.count(*) FILTER (WHERE ");
        subject_append_suspicion(out, subject);
        g_string_append_c(out, ')');
    }
    if (field_number(then, "horizon") != field_number(then, "next")) {
        g_string_append(out, ", pg_catalog.count(*) FILTER (WHERE ");
        append_window(out, subject, "next");
        g_string_append_c(out, ')');
    }
    g_string_append_c(out, ']');
}

// Whatever changes a table's values without writing its rows changes the definition. A column's row
// in the catalog is written when the column is added, dropped or altered, or gets a default.
static void open_survey(GString *out, const char *oid, const char *terms)
{
    // clang-format off
    sql_append(out,
        "pg_catalog.json_build_object("
        "'life', pg_catalog.md5(pg_catalog.concat(" SERVER_LIFE ", pg_catalog.current_database())),"
        "'definition', pg_catalog.md5(pg_catalog.concat(%s, %s::pg_catalog.oid, ARRAY("
        "  SELECT (attnum, xmin, CASE WHEN atttypid >= 16384 THEN (SELECT pg_catalog.md5(ARRAY("
        "    SELECT (oid, enumlabel) FROM pg_catalog.pg_enum ORDER BY oid)::pg_catalog.text)) END)"
        "  FROM pg_catalog.pg_attribute WHERE attrelid = %s AND attnum > 0 ORDER BY attnum))),"
        "'horizon', " SNAPSHOT("xmin") ", 'next', " SNAPSHOT("xmax") ", 'counts', ",
        terms, oid, oid);
    // clang-format on
}

char *subjects_ask(const SurveySubject *subjects, guint count)
{
    GString *out = g_string_new(USERS_PATH "SELECT place, ");
    open_survey(out, "relation", "terms");
    g_string_append(out, "counts) FROM (VALUES ");
    for (guint i = 0; i < count; i++) {
        const SurveySubject *subject = &subjects[i];
        sql_append(out, "%s(%s, %L::pg_catalog.regclass, %L, ", i > 0 ? "," : "",
                   text_number(i).text, subject->table, subject->terms);
        if (subject->skips_rows) {
            g_string_append(out, "NULL)");
            continue;
        }
        g_string_append(out, "(SELECT ");
        append_counts(out, subject);
        sql_append(out, " FROM %s%s))", subject->is_partitioned ? "" : "ONLY ", subject->table);
    }
    g_string_append(out, ") subject(place, relation, terms, counts) WHERE ("
                         "SELECT relfilenode = coalesce(pg_catalog.pg_relation_filenode(oid), 0)"
                         " FROM pg_catalog.pg_class WHERE oid = relation);" EMPTY_PATH);
    return g_string_free(out, false);
}

json_t *subjects_answer(const PGresult *result, int row, guint *place)
{
    *place = (guint)result_number(result, row, 0);
    return json_loads(PQgetvalue(result, row, 1), 0, NULL);
}

char *survey_columns(const Sides *sides, const SurveyOptions *options, Side side)
{
    if (options->is_of_new_table && side == SIDE_TARGET)
        return NULL;
    const Recipe *recipe = sides->transfer.recipe;
    const SurveySubject subject = subject_of(sides, side, options->memory);
    g_autofree char *oid = sql_format("%L::pg_catalog.regclass", subject.table);
    g_autofree char *terms = sql_format("%L", subject.terms);
    GString *out = g_string_new(NULL);
    open_survey(out, oid, terms);
    append_counts(out, &subject);
    if (options->wants_digest)
        sql_append(out, ", 'digest', pg_catalog.concat(pg_catalog.sum(%s))",
                   recipe_sql(recipe, PART_ROW_HASH));
    // The sum of signed numbers, as one without a sign.
    if (options->wants_checksum && side == SIDE_SOURCE)
        sql_append(out,
                   ", 'checksum', pg_catalog.concat(pg_catalog.mod(pg_catalog.sum(%s)"
                   " + pg_catalog.count(*) * 18446744073709551616, 18446744073709551616))",
                   recipe_sql(recipe, PART_HASH));
    return g_string_free(g_string_append_c(out, ')'), false);
}

static bool differ_in(const json_t *now, const json_t *then, const char *key)
{
    return !json_equal(json_object_get(now, key), json_object_get(then, key));
}

const char *survey_doubt(const json_t *now, const json_t *then)
{
    if (differ_in(now, then, "life") || field_number(now, "next") < field_number(then, "next"))
        return "has restarted since the last sync, or is another server or database";
    if (differ_in(now, then, "definition"))
        return "is another table than at the last sync, or its columns, key or types changed";
    if (field_number(now, "next") - WIDEST_WINDOW > field_number(then, "horizon"))
        return "has had too many transactions since the last sync to tell their ages";
    return NULL;
}

const char *surveys_doubt(const json_t *surveys, const json_t *memory)
{
    FOR_EACH_SIDE (side) {
        const json_t *now = side_of(surveys, side);
        const char *doubt = now ? survey_doubt(now, side_of(memory, side)) : NULL;
        if (doubt) {
            g_autofree char *sentence = sql_format("the %s %s", side_name(side), doubt);
            return intern(sentence);
        }
    }
    return NULL;
}

bool survey_is_untouched(const json_t *surveys, const json_t *memory, Side side)
{
    return survey_count(surveys, side, SURVEY_SUSPECTS) == 0 &&
           survey_count(surveys, side, SURVEY_ROWS) == field_number(memory, "rows");
}

bool surveys_show_no_change(const json_t *surveys, const json_t *memory)
{
    return side_of(surveys, SIDE_TARGET) && !surveys_doubt(surveys, memory) &&
           survey_is_untouched(surveys, memory, SIDE_SOURCE) &&
           survey_is_untouched(surveys, memory, SIDE_TARGET);
}

json_t *survey_own_transactions(Session *target, GError **error)
{
    // clang-format off
    static const char OWN[] =
        "SELECT to_json(ARRAY(SELECT top + " AGE_OF("top") " - age(transactionid)"
        " FROM pg_locks, txid_current_if_assigned() top"
        " WHERE pid = pg_backend_pid() AND locktype = 'transactionid' AND mode = 'ExclusiveLock'))";
    // clang-format on
    g_autoptr(PGresult) own = session_query(target, error, OWN);
    return own ? json_loads(PQgetvalue(own, 0, 0), 0, NULL) : NULL;
}
