// Keeps a run from writing over the tables that its own rows come from. The source may be the
// target under another address, or get its rows from it by replication.
#pragma once

#include "engine/movers/odbc/passage.h"

typedef struct {
    const Dictionary *source;
    bool is_one_database;
    // Rows of the dialect's `is_upstream`: one about all the source's tables, or else some about
    // single ones, by their quoted names.
    json_t *of_all, *of_tables;
    GHashTable *read; // the quoted names of the job's sources, with their letter case folded
} Kinship;

bool kinship_find(Kinship *kinship, const Dictionary *source, const Dictionary *target,
                  GError **error);
void kinship_clear(Kinship *kinship);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Kinship, kinship_clear)

// All sources come before the first target.
void kinship_add_source(const Kinship *kinship, const Layout *source);
bool kinship_check_target(const Kinship *kinship, const Passage *passage, GError **error);
