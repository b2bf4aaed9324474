// Creates a missing table through ODBC, so that it appears with all its rows or not at all.
#include "engine/movers/odbc/creation.h"

#include "engine/movers/common/reply.h"
#include "engine/movers/common/sql.h"
#include "engine/movers/odbc/query.h"

#define STAGE_PATTERN "^" STAGE_PREFIX "[0-9a-f]{16}$"

const char *creation_name_stage(void)
{
    g_autofree char *name =
        g_strdup_printf(STAGE_PREFIX "%08x%08x", g_random_int(), g_random_int());
    return intern(name);
}

bool creation_is_stage(const char *name)
{
    return g_str_has_prefix(name, STAGE_PREFIX) && g_regex_match_simple(STAGE_PATTERN, name, 0, 0);
}

// To create one that exists takes a right that the user may lack. Another task may be creating it.
static bool ensure_database(Connection *target, const Layout *layout, GError **error)
{
    const Dialect *dialect = target->dialect;
    if (!dialect->create_database)
        return true;
    g_autoptr(json_t) found =
        dictionary_ask(DICTIONARY_OF(target), dialect->has_database, layout->database, "", error);
    g_autofree char *creation = template_fill(dialect->create_database, "database",
                                              dialect_quote(dialect, layout->database), NULL);
    return found && (json_array_size(found) > 0 || connection_run(target, creation, NULL) ||
                     connection_run(target, creation, error));
}

static bool create(Connection *target, const Layout *layout, const char *table, const char *map,
                   GError **error)
{
    g_autofree char *columns = layout_declarations(layout);
    g_autofree char *key = attributes_join(layout->key, "<column>", ", ");
    g_autofree char *declarations = sql_format(*key ? "%s, PRIMARY KEY (%s)" : "%s", columns, key);
    g_autofree char *in_map = template_fill(map ? target->dialect->in_map : NULL, "name",
                                            dialect_quote(target->dialect, map ?: ""), NULL);
    g_autofree char *sql = template_fill(target->dialect->create_table, "table", table, "map",
                                         in_map, "declarations", declarations, NULL);
    return connection_run(target, sql, error);
}

const char *creation_begin(Connection *target, const Layout *layout, const char *map,
                           GError **error)
{
    const Dialect *dialect = target->dialect;
    if (!ensure_database(target, layout, error))
        return NULL;
    if (!dialect->rename) {
        // A table keeps the letter case that it is created with.
        const char *table =
            dialect->has_one_database ? dialect_quote(dialect, layout->name) : layout->quoted;
        return connection_begin(target, error) && create(target, layout, table, map, error) ? table
                                                                                            : NULL;
    }
    const char *name = creation_name_stage();
    const char *stage = dialect_qualify(dialect, layout->database, name);
    g_autofree char *claim =
        template_fill(dialect->claim, "table_name", dialect_literal(dialect, name), NULL);
    return connection_run(target, claim, error) && create(target, layout, stage, map, error) &&
                   connection_begin(target, error)
               ? stage
               : NULL;
}

bool creation_commit(Connection *target, const Layout *layout, const char *filled, GError **error)
{
    if (!target->dialect->rename)
        return connection_commit(target, error);
    if (!connection_commit(target, error)) {
        // Whatever became of those rows, they are not in the table.
        (*error)->code = (*error)->code == ERROR_IN_DOUBT ? EIO : (*error)->code;
        return false;
    }
    g_autofree char *rename =
        template_fill(target->dialect->rename, "stage", filled, "table", layout->quoted, NULL);
    if (connection_insist(target, rename, error))
        return true;
    if (!connection_insist(target, "SELECT 1", NULL)) {
        g_prefix_error(error,
                       "the connection broke as the table got its name, which it may have: ");
        (*error)->code = ERROR_IN_DOUBT;
    }
    return false;
}

static void drop(Connection *target, const char *stage)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *sql = sql_format("DROP TABLE %s", stage);
    if (!connection_roll_back(target, &error) || !connection_insist(target, sql, &error))
        reply_log("left for the next run to drop: %s: %s", stage, error->message);
}

void creation_abandon(Connection *target, const Layout *layout, const char *filled)
{
    if (filled && layout->dialect->rename)
        drop(target, filled);
}

void creations_sweep(Connection *target)
{
    const Dialect *dialect = target->dialect;
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) stages =
        dictionary_ask(DICTIONARY_OF(target), dialect->abandoned, "", STAGE_PREFIX "%", &error);
    if (!stages)
        reply_log("cannot look for staging tables: %s", error->message);
    for (size_t i = 0; i < json_array_size(stages); i++) {
        const char *name = rows_text(stages, i, 1) ?: "";
        if (creation_is_stage(name))
            drop(target, dialect_qualify(dialect, rows_text(stages, i, 0) ?: "", name));
    }
}
