// holders and queue: who has a system's load slots, and who is next.
#include "engine/base/queue.h"
#include "engine/base/text.h"
#include "engine/base/user.h"
#include "engine/report/report.h"
#include "engine/report/table.h"

enum {
    LISTED_WAITERS = 2000
};

static void add_claimant(TextTable *table, const Ticket *ticket, const char *first,
                         const char *second)
{
    const Claimant who = ticket->line->ops->describe(ticket);
    table_add(table, CELLS(first, second));
    table_add(table, CELLS(text_time(who.since).text));
    g_autofree char *stray =
        who.lost_agent ? g_strconcat(who.object, " on the agent ", who.lost_agent, NULL) : NULL;
    if (who.job)
        table_add(table, CELLS(stray ? "lost" : "task", who.job, "-", stray ?: who.object));
    else
        table_add(table,
                  CELLS("lock", user_name(who.user), text_number(who.pid).text, who.command));
}

#define CLAIMANT_HEADERS "SINCE", "KIND", "JOB/USER", ">PID", "OBJECT/COMMAND"

void report_holders(const Slots *slots, const Entity *system, GString *out)
{
    TextTable *table = table_new(CELLS(CLAIMANT_HEADERS));
    FOR_EACH_LINK (link, &slots_pool(slots, system->id)->pool.holders)
        add_claimant(table, link->data, NULL, NULL);
    table_finish(table, out);
}

void report_queue(const Slots *slots, const Entity *system, GString *out)
{
    const Pool *pool = &slots_pool(slots, system->id)->pool;
    g_autoptr(GPtrArray) tickets = g_ptr_array_new();
    scheduler_list_waiting(&slots->scheduler, pool, LISTED_WAITERS, tickets);
    TextTable *table = table_new(CELLS(">PLACE", "PRIORITY", CLAIMANT_HEADERS));
    for (guint i = 0; i < tickets->len; i++) {
        const Ticket *ticket = tickets->pdata[i];
        add_claimant(table, ticket, text_number(i + 1).text,
                     setting_keyword(SETTING_PRIORITY, ticket->line->priority));
    }
    table_finish(table, out);
    if (pool->waiting > tickets->len)
        g_string_append_printf(out, "and %u more\n", pool->waiting - tickets->len);
}
