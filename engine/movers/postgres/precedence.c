// Puts the patched tables of a group in the order of their foreign keys.
#include "engine/movers/postgres/precedence.h"

// clang-format off
static const char KEYS[] =
    ", family AS (SELECT " SQL_FAMILY("oid") " AS root, place FROM member WHERE is_patched) "
    "SELECT child.place, parent.place FROM pg_constraint "
    "JOIN family child ON child.root = " SQL_FAMILY("conrelid") " "
    "JOIN family parent ON parent.root = " SQL_FAMILY("confrelid") " "
    "WHERE contype = 'f' AND conparentid = 0 AND child.place <> parent.place";
// clang-format on

typedef struct {
    GSList *parents; // their places
    bool is_referred_to, is_visited;
} KeyNode;

GArray *precedences_list(const Group *group)
{
    GArray *ranks = g_array_new(false, false, sizeof(Precedence));
    for (guint i = 0; i < group->arrivals->len; i++) {
        if (arrival_is_patched(group_arrival(group, i)))
            g_array_append_vals(ranks, &(Precedence){.place = i}, 1);
    }
    return ranks;
}

static void visit(KeyNode *nodes, guint place, GArray *ranks)
{
    KeyNode *node = &nodes[place];
    if (node->is_visited)
        return;
    node->is_visited = true;
    for (const GSList *parent = node->parents; parent; parent = parent->next)
        visit(nodes, GPOINTER_TO_UINT(parent->data), ranks);
    g_clear_slist(&node->parents, NULL);
    g_array_append_vals(ranks, &(Precedence){place, node->is_referred_to}, 1);
}

bool precedences_sort(GArray *ranks, const Group *group, GError **error)
{
    g_autoptr(PGresult) keys = group_query(group, KEYS, error);
    g_autofree KeyNode *nodes = g_new0(KeyNode, group->arrivals->len);
    for (int row = 0; row < PQntuples(keys); row++) {
        KeyNode *child = &nodes[result_number(keys, row, 0)];
        const guint parent = (guint)result_number(keys, row, 1);
        child->parents = g_slist_prepend(child->parents, GUINT_TO_POINTER(parent));
        nodes[parent].is_referred_to = true;
    }
    g_autoptr(GArray) unsorted = g_array_copy(ranks);
    g_array_set_size(ranks, 0);
    for (guint i = 0; i < unsorted->len; i++)
        visit(nodes, g_array_index(unsorted, Precedence, i).place, ranks);
    return keys != NULL;
}
