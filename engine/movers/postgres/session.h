// One connection to the source or the target, with pinned settings, that another thread can end.
//
// It may lead through a pooler, so no setting or lock may outlast the transaction that made it.
#pragma once

#include "engine/model/side.h"
#include "engine/movers/common/serve.h"
#include "engine/movers/common/sql.h"

#include <libpq-fe.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

enum {
    ERROR_BUSY = EBUSY, // a lock was not to be had
    FIRST_SERVER_WITH_PAGE_RANGES = 140000,
};

// The root of a partition's tree, or else the table itself.
#define SQL_FAMILY(oid) "coalesce(pg_partition_root(" oid "), " oid ")::oid"

#define SQLSTATE_BAD_DATETIME "22007"
#define SQLSTATE_BAD_PARAMETER "22023"
#define SQLSTATE_CHECK_VIOLATION "23514"
#define SQLSTATE_DEADLOCK "40P01"
#define SQLSTATE_LOCK_NOT_AVAILABLE "55P03"

#define STANDBY_ADVICE                                                                             \
    "A standby ends long reads when its primary removes old rows, unless hot_standby_feedback "    \
    "is on there or max_standby_streaming_delay is long enough."

// The mover's own SQL runs under the first. Users' expressions, those in a table's definition too,
// may call functions by their bare names, and run under the second.
#define EMPTY_PATH "SET LOCAL search_path = '';"
#define USERS_PATH "SET LOCAL search_path TO DEFAULT;"

typedef struct {
    PGconn *connection;
    Side side;
    bool is_standby;
    bool is_pooled;
    const char *pins;        // what must start each transaction; see session_send
    char *conninfo;          // gives pg_dump the same server and the same settings
    const char *bar_to_dump; // why pg_dump must not use it, or NULL
    PGcancel *cancel;        // NULL once it is used
    int socket;              // a duplicate, as libpq may close its own at any time
    int64_t opened_at;       // on the monotonic clock

    char sqlstate[6]; // of the latest failure
    int64_t mark;     // the last number that the latest script selected AS mark, or -1
} Session;

// `systems` is a task or a request: anything with the keys source and target.
Session *session_open(const json_t *systems, Side side, GError **error);
// To the target. It opens and goes on working after sessions_interrupt.
Session *session_open_for_cleanup(const json_t *systems, GError **error);
// Cancels what the server is still doing for it, and gives the server a moment to let it go.
void session_close(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_close)

// False once the server has hung up.
bool session_is_alive(Session *session);
bool session_is_in_transaction(const Session *session);
// An interruption cuts it short.
void session_pause(Session *session, int milliseconds);
const char *session_server_encoding(const Session *session);
const char *session_client_encoding(const Session *session);

// Makes every call on every session fail at once, and cancels the servers' work. A COMMIT that
// is on its way is left alone, so that its outcome is known. Any thread may call it.
void sessions_interrupt(void);
// Lets sessions open again, unless the interruption was final.
void sessions_resume(void);
void sessions_interrupt_finally(void);

// Formats are those of sql_append. A script is any number of statements. It fails with the
// server's message, or with the text of any row that it selects AS refusal. A script that
// ends a transaction and goes on must repeat the session's `pins`.
bool session_run(Session *session, GError **error, const char *format, ...);
// Gives the rows of the script's last query.
PGresult *session_query(Session *session, GError **error, const char *format, ...);
// Has the server parse one statement, without running it.
bool session_parse(Session *session, const char *statement, GError **error);
// Runs exactly one statement, so it may hold users' text. `bytes`, if not NULL, is its parameter.
PGresult *session_query_one(Session *session, const char *statement, const GString *bytes,
                            GError **error);
// For what users will see. If the outcome is unknown, the error's code is ERROR_IN_DOUBT.
bool session_commit(Session *session, GError **error);

// The two halves of session_run. The second returns at the script's end or at the start of a
// COPY, and adds the rows of each COPY that has ended to `rows`, which may be NULL.
bool session_send(Session *session, const char *script, GError **error);
bool session_await(Session *session, int64_t *rows, GError **error);
// The same, for a script that ends with a query.
PGresult *session_await_query(Session *session, int64_t *rows, GError **error);
bool session_failed_with(const Session *session, const char *sqlstate);
// Always false: reports why a call of libpq failed.
bool session_refuse(const Session *session, GError **error);

int64_t result_number(const PGresult *result, int row, int column);
bool result_flag(const PGresult *result, int row, int column);
// Interned; NULL for SQL's null.
const char *result_text(const PGresult *result, int row, int column);
