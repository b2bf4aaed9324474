// The tdload mover: copies one Teradata table with Teradata's tdload. See dmfs-tdload(7).
#include "engine/base/text.h"
#include "engine/movers/common/reply.h"
#include "engine/movers/common/sql.h"
#include "engine/movers/tdload/stage.h"
#include "engine/movers/tdload/tool.h"

static bool check_growth(const Load *load, int64_t before, int64_t added, GError **error)
{
    const char *table = sql_qualify(load->task.target_database, load->task.target_table);
    int64_t after = 0;
    return bteq_count(&load->target, table, &after, error) &&
           (after - before == added ||
            REFUSE(error, EIO, "the source has %s rows, but the target has gained %s",
                   text_number(added).text, text_number(after - before).text));
}

static bool copy_directly(TdloadTransfer *transfer, const DbcTable *target, GError **error)
{
    int64_t rows = 0;
    transfer->is_direct = true;
    if (!transfer_run(transfer, transfer->load.task.target_table, error) ||
        !transfer_count_source(transfer, &rows, error) ||
        (!outcome_has_counts(&transfer->outcome) &&
         !check_growth(&transfer->load, target->rows, rows, error)))
        return false;
    reply("rows", json_integer(rows));
    return true;
}

static bool copy_table(TdloadTransfer *transfer, GError **error)
{
    const Load *load = &transfer->load;
    const Assignment *task = &load->task;
    g_auto(DbcTable) source = {0};
    g_auto(DbcTable) target = {0};
    if (!table_read(&load->target, task->target_database, task->target_table, true, &target,
                    error) ||
        !table_read(&load->source, task->database, task->table, false, &source, error) ||
        !table_check_source(&source, load->charset, error))
        return false;
    if (target.is_missing)
        return stage_copy(transfer, &source, &target, error);
    if (task->mode == TASK_LOAD && target.rows > 0)
        return REFUSE(error, EEXIST, "the target" LOAD_REFUSAL);
    if (!table_check_fit(&source, &target, error))
        return false;
    return task->mode == TASK_LOAD || task->mode == TASK_APPEND
               ? copy_directly(transfer, &target, error)
               : stage_copy(transfer, &source, &target, error);
}

static bool move(TdloadTransfer *transfer, GError **error)
{
    g_autoptr(json_t) task = json_loads(g_getenv("DMFS_TASK") ?: "", 0, NULL);
    if (!task)
        return REFUSE(error, EINVAL, "DMFS_TASK holds no task; see dmfs-mover(7)");
    const bool has_begun = load_from_task(task, &transfer->load, error) && tool_begin(error);
    const bool is_copied = has_begun && copy_table(transfer, error);
    if (has_begun && !transfer->is_resumable)
        tool_remove_files();
    load_clear(&transfer->load);
    g_free(transfer->command);
    return is_copied;
}

int main(void)
{
    g_autoptr(GError) error = NULL;
    TdloadTransfer transfer = {0};
    if (move(&transfer, &error))
        return EXIT_SUCCESS;
    if (!transfer.has_touched_target)
        reply("target-unchanged", NULL);
    reply_log("%s%s", transfer.may_leave_rows ? "the table keeps any rows that have arrived: " : "",
              error->message);
    return EXIT_FAILURE;
}
