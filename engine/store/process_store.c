// Processes that may outlive the daemon, written down so that the next one can account for them.
#include "engine/store/process_store.h"

#include "engine/store/sql.h"

static const char *const ROLES[PROCESS_ROLES] = {"keeper", "launcher", "holder"};

typedef struct {
    ProcessStore *processes;
    ProcessHandler *handle;
    void *data;
} ProcessLoading;

static void write_row(Store *store, const void *data)
{
    const ProcessRow *row = data;
    sql_run(store, "INSERT OR REPLACE INTO processes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            SQL_VALUES(SQL_NUMBER(row->id), SQL_TEXT(process_boot_id()),
                       SQL_NUMBER(row->process.pid), SQL_NUMBER(row->process.started),
                       SQL_NUMBER(row->system), SQL_NUMBER(row->user), SQL_TEXT(row->command),
                       SQL_NUMBER(row->since), SQL_TEXT(ROLES[row->role])));
}

// The text of its command follows the row.
static void write_packed_row(Store *store, const void *data)
{
    ProcessRow row = *(const ProcessRow *)data;
    row.command = row.command ? (char *)data + sizeof row : NULL;
    write_row(store, &row);
}

void process_store_put(ProcessStore *processes, ProcessRow *row)
{
    row->id = row->id ?: ++processes->last_id;
    g_autoptr(GString) packed = g_string_new_len((const char *)row, sizeof *row);
    g_string_append(packed, row->command ?: "");
    journal_add(processes->journal, write_packed_row, NULL, packed->str, packed->len + 1);
}

bool process_store_commit(ProcessStore *processes, ProcessRow *row, GError **error)
{
    row->id = ++processes->last_id;
    store_begin(processes->store);
    write_row(processes->store, row);
    if (!store_commit(processes->store, error))
        row->id = 0;
    return row->id != 0;
}

static void delete_row(Store *store, const void *id)
{
    sql_run(store, "DELETE FROM processes WHERE id = ?",
            SQL_VALUES(SQL_NUMBER(*(const int64_t *)id)));
}

void process_store_forget(ProcessStore *processes, const ProcessRow *row)
{
    if (row->id)
        journal_add(processes->journal, delete_row, NULL, &row->id, sizeof row->id);
}

static bool load_row(void *data, SqlRow *sql, GError **error)
{
    const ProcessLoading *loading = data;
    g_autofree char *command = g_strdup(sql_text(sql, 6));
    const bool is_of_this_boot = g_strcmp0(sql_text(sql, 1), process_boot_id()) == 0;
    const ProcessRow row = {
        .id = sql_number(sql, 0),
        .process = {is_of_this_boot ? (pid_t)sql_number(sql, 2) : 0, sql_number(sql, 3)},
        .system = (EntityId)sql_number(sql, 4),
        .user = (uid_t)sql_number(sql, 5),
        .command = command,
        .since = sql_number(sql, 7),
        .role = sql_keyword(sql, 8, ROLES, PROCESS_ROLES),
    };
    loading->processes->last_id = row.id;
    if (is_of_this_boot || row.role == PROCESS_LAUNCHER)
        return loading->handle(loading->data, &row, error);
    process_store_forget(loading->processes, &row);
    return true;
}

bool process_store_load(ProcessStore *processes, ProcessHandler *handle, void *data, GError **error)
{
    return sql_query(processes->store, "SELECT * FROM processes ORDER BY id", NULL, load_row,
                     &(ProcessLoading){processes, handle, data}, error);
}
