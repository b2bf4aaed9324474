// Asks the source and the target about their rows of one table, both at once.
#include "engine/movers/postgres/question.h"

#define PAGES_AT_ONCE "256"
#define START_OF(page) "pg_catalog.concat('(', " page ", ',0)')::pg_catalog.tid"

// Every range of pages would be looked for in every partition.
bool question_can_page(const Sides *sides, Side side)
{
    const Recipe *recipe = sides->transfer.recipe;
    const bool is_source = side == SIDE_SOURCE;
    const Session *session = is_source ? sides->sessions.source : sides->sessions.target;
    return PQserverVersion(session->connection) >= FIRST_SERVER_WITH_PAGE_RANGES &&
           !(is_source ? recipe->reads_partitions : recipe->is_partitioned);
}

static char *write_query(const Recipe *recipe, const RowQuestion *question, Side side)
{
    const bool is_source = side == SIDE_SOURCE;
    const char *table = recipe_sql(recipe, is_source ? PART_SOURCE : PART_TARGET);
    const bool has_partitions = is_source ? recipe->reads_partitions : recipe->is_partitioned;
    g_autoptr(GString) condition = g_string_new(NULL);
    sql_append_term(condition, is_source ? recipe_sql(recipe, PART_WHERE) : NULL);
    sql_append_term(condition, question->filter);
    GString *out = g_string_new(NULL);
    if (question->is_paged[side]) {
        sql_append(
            out,
            "SELECT dmfs_answer.* FROM pg_catalog.generate_series(0,"
            " pg_catalog.pg_relation_size(%L) / pg_catalog.current_setting('block_size')::int,"
            " " PAGES_AT_ONCE ") dmfs_pages(first), LATERAL (",
            table);
        sql_append_term(condition, "ctid >= " START_OF("dmfs_pages.first") " AND ctid < " START_OF(
                                       "dmfs_pages.first + " PAGES_AT_ONCE));
    }
    sql_append(out, "SELECT %s FROM %s%s", question->columns[side], has_partitions ? "" : "ONLY ",
               table);
    if (question->percent)
        sql_append(out, " TABLESAMPLE pg_catalog.system (%s)", question->percent);
    if (condition->len > 0)
        sql_append(out, " WHERE %s", condition->str);
    if (question->order)
        sql_append(out, " ORDER BY %s", question->order);
    return g_string_free(g_string_append(out, question->is_paged[side] ? ") dmfs_answer" : ""),
                         false);
}

static const char *copy_options(const RowQuestion *question)
{
    return question->is_binary ? "FORMAT binary" : "FORMAT text";
}

static bool ask_source(const Sides *sides, const RowQuestion *question, GError **error)
{
    g_autofree char *query = write_query(sides->transfer.recipe, question, SIDE_SOURCE);
    return relay_ask_query(&sides->transfer, query, copy_options(question), sides->sessions.source,
                           !sides->holds_target, error);
}

// Times are hashed as text in some types, so both sides write them in the source's zone.
static bool send_to_target(const Sides *sides, const RowQuestion *question, GError **error)
{
    const Recipe *recipe = sides->transfer.recipe;
    g_autofree char *query = write_query(recipe, question, SIDE_TARGET);
    g_autofree char *script =
        sql_format(WAIT_BRIEFLY USERS_PATH "SET LOCAL TimeZone = %L; COPY (%s) TO STDOUT (%s);"
                                           "SET LOCAL TimeZone TO DEFAULT;" EMPTY_PATH,
                   recipe_sql(recipe, PART_TIME_ZONE), query, copy_options(question));
    return session_send(sides->sessions.target, script, error);
}

bool question_ask(const Sides *sides, const RowQuestion *question, GError **error)
{
    const bool asks_target = question->columns[SIDE_TARGET] != NULL;
    return (!asks_target || send_to_target(sides, question, error)) &&
           (!question->columns[SIDE_SOURCE] || ask_source(sides, question, error)) &&
           (!asks_target || session_await(sides->sessions.target, NULL, error));
}

bool question_finish(const Sides *sides, const RowQuestion *question, GError **error)
{
    return (!question->columns[SIDE_SOURCE] ||
            relay_confirm(&sides->transfer, sides->sessions.source, NULL, error)) &&
           (!question->columns[SIDE_TARGET] || session_await(sides->sessions.target, NULL, error));
}
