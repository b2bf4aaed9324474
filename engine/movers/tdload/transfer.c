// One run of tdload.
#include "engine/movers/tdload/transfer.h"

#include "engine/movers/common/reply.h"
#include "engine/movers/tdload/bteq.h"
#include "engine/movers/tdload/tool.h"

bool transfer_lacks_slot(const TdloadTransfer *transfer)
{
    return transfer->outcome.uses_restricted_operator && !transfer->load.has_slot;
}

// Said at once, as this process may not live to say it later.
static void forbid_repeating(TdloadTransfer *transfer)
{
    transfer->is_resumable = true;
    g_autofree char *advice = g_strdup_printf(
        "tdload broke off in its application phase, which Teradata cannot abandon. Keep the work, "
        "error and log tables, and finish the same job on the agent %s with: %s",
        g_getenv("DMFS_AGENT"), transfer->command);
    reply_text("unsafe-to-repeat", advice);
}

static bool follow(void *data, char *line, GError **error)
{
    TdloadTransfer *transfer = data;
    reply_log("%s", line);
    outcome_read_line(&transfer->outcome, line);
    if (transfer->is_direct && transfer->outcome.phase == LOAD_APPLYING && !transfer->is_resumable)
        forbid_repeating(transfer);
    return !transfer_lacks_slot(transfer) ||
           REFUSE(error, EPERM,
                  "tdload chose an operator that needs a load slot in place of Stream, and was "
                  "stopped%s",
                  transfer->is_direct ? "; the target table may be left locked" : "");
}

bool transfer_run(TdloadTransfer *transfer, const char *table, GError **error)
{
    Load *load = &transfer->load;
    if (!load_aim(load, table, error) || !tool_write("variables", load->variables, error))
        return false;
    g_autofree char *variables = tool_path("variables");
    // Under the name of an earlier job, tdload would resume from that job's checkpoint.
    g_autofree char *job = g_strdup_printf("dmfs_%08x%08x", g_random_int(), g_random_int());
    const char *arguments[] = {"tdload", "-j", variables, "-c", load->charset, job, NULL};
    transfer->command = g_strjoinv(" ", (char **)arguments);
    transfer->has_touched_target = transfer->is_direct;
    int wait_status = 0;
    if (!tool_run(arguments, NULL, follow, transfer, &wait_status, error))
        return false;
    // Stream has no phases that would show how far it got.
    transfer->may_leave_rows =
        transfer->is_direct && (!load->consumer->needs_slot || outcome_is_finished(wait_status));
    if (load->consumer->needs_slot && outcome_was_turned_away(&transfer->outcome, wait_status))
        transfer->has_touched_target = false;
    if (transfer->is_resumable && outcome_is_finished(wait_status)) {
        transfer->is_resumable = false;
        reply_text("unsafe-to-repeat", "tdload has applied its rows");
    }
    return outcome_judge(&transfer->outcome, wait_status, error);
}

// tdload's own count is of the very rows that it read, so it is better than a second look.
bool transfer_count_source(const TdloadTransfer *transfer, int64_t *rows, GError **error)
{
    *rows = transfer->outcome.rows[TALLY_READ];
    return transfer->outcome.is_reported[TALLY_READ] ||
           bteq_count(&transfer->load.source, transfer->load.selection, rows, error);
}
