// Keeps a run from writing over the tables that its own rows come from.
#include "engine/movers/odbc/kinship.h"

#include "engine/movers/odbc/query.h"

#include <sys/stat.h>

// A link or a bind mount gives a file another path.
static bool is_one_file(const char *one, const char *other)
{
    struct stat first;
    struct stat second;
    return one && other && stat(one, &first) == 0 && stat(other, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool compare_identities(Kinship *kinship, const Dictionary *target, GError **error)
{
    const Dialect *dialect = target->dialect;
    g_autoptr(json_t) first = dictionary_ask(kinship->source, dialect->identity, "", "", error);
    g_autoptr(json_t) second =
        first ? dictionary_ask(target, dialect->identity, "", "", error) : NULL;
    kinship->is_one_database = dialect->identity_is_path
                                   ? is_one_file(rows_text(first, 0, 0), rows_text(second, 0, 0))
                                   : json_equal(first, second);
    if (kinship->is_one_database)
        kinship->of_all = json_pack("[[s]]", "the source and the target are one database");
    return second != NULL;
}

// The source is asked first, as the target can only get further ahead meanwhile.
static bool trace_replication(Kinship *kinship, const Dictionary *target, GError **error)
{
    const Dialect *dialect = target->dialect;
    g_autoptr(json_t) feeds = dictionary_ask(kinship->source, dialect->upstream, "", "", error);
    g_autoptr(json_t) answer = NULL;
    for (size_t i = 0; i < json_array_size(feeds) && !kinship->of_all; i++) {
        const char *mark = rows_text(feeds, i, 0) ?: "";
        if (i == 0 || g_strcmp0(mark, rows_text(feeds, i - 1, 0)) != 0) {
            g_autofree char *sql =
                template_fill(dialect->is_upstream, "mark", dialect_literal(dialect, mark), NULL);
            json_decref(answer);
            answer = target->ask(target->handle, sql, error);
        }
        if (!answer)
            return false;
        if (json_array_size(answer) == 0)
            continue;
        const char *table = rows_text(feeds, i, 2);
        if (table)
            json_object_set(kinship->of_tables,
                            dialect_qualify(dialect, rows_text(feeds, i, 1) ?: "", table), answer);
        else
            kinship->of_all = json_incref(answer);
    }
    return feeds != NULL;
}

bool kinship_find(Kinship *kinship, const Dictionary *source, const Dictionary *target,
                  GError **error)
{
    *kinship = (Kinship){source, .of_tables = json_object(),
                         .read = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return source->dialect != target->dialect ||
           (compare_identities(kinship, target, error) &&
            (kinship->is_one_database || trace_replication(kinship, target, error)));
}

void kinship_clear(Kinship *kinship)
{
    json_decref(kinship->of_all);
    json_decref(kinship->of_tables);
    g_clear_pointer(&kinship->read, g_hash_table_unref);
}

// Some engines ignore the letter case of names.
void kinship_add_source(const Kinship *kinship, const Layout *source)
{
    g_hash_table_add(kinship->read, g_utf8_casefold(source->quoted, -1));
}

// The table is the passage's target, or shares rows with that.
static bool check_table(const Kinship *kinship, const Passage *passage, const char *database,
                        const char *name, GError **error)
{
    const Dialect *dialect = kinship->source->dialect;
    const char *table = dialect_qualify(dialect, database, name);
    const json_t *kin = kinship->of_all ?: json_object_get(kinship->of_tables, table);
    if (!kin)
        return true;
    const char *reason = rows_text(kin, 0, 0);
    const char *advice = rows_text(kin, 0, 1) ?: "";
    g_autofree char *folded = g_utf8_casefold(table, -1);
    if (g_hash_table_contains(kinship->read, folded))
        return REFUSE(error, EINVAL, "%s, and this job reads %s too; set target_name%s", reason,
                      table, advice);
    if (!layout_is(passage->source, "view") || passage->creates_table)
        return true;
    g_autoptr(json_t) views =
        dictionary_ask(kinship->source, dialect->under_view, database, name, error);
    return views &&
           (json_array_size(views) == 0 ||
            REFUSE(error, EINVAL,
                   "%s, and a view may read %s; set target_name to a table that none reads%s",
                   reason, table, advice));
}

bool kinship_check_target(const Kinship *kinship, const Passage *passage, GError **error)
{
    const Layout *target = passage->target;
    // A table that was dropped may come back from a replica that still has it.
    if ((!kinship->of_all && json_object_size(kinship->of_tables) == 0) ||
        (passage->creates_table && !kinship->is_one_database))
        return true;
    g_autoptr(json_t) relatives = dictionary_ask(kinship->source, target->dialect->relatives,
                                                 target->database, target->name, error);
    bool is_fine =
        relatives && check_table(kinship, passage, target->database, target->name, error);
    for (size_t i = 0; is_fine && i < json_array_size(relatives); i++)
        is_fine = check_table(kinship, passage, rows_text(relatives, i, 0) ?: "",
                              rows_text(relatives, i, 1) ?: "", error);
    return is_fine;
}
