// Connects a session, and pins the settings that the mover's SQL relies on.
#include "engine/movers/postgres/connect.h"

#include <fcntl.h>

enum {
    OLDEST_SERVER = 120000,
    POOLER_PROBES = 4,
};

// An address overrides these.
static const char CONNECTION_DEFAULTS[] = "fallback_application_name=dmfs keepalives_idle=60 "
                                          "keepalives_interval=10 keepalives_count=6";

typedef struct {
    const char *name, *value;
    int first_server;
} Pin;

static const Pin PINS[] = {
    // How long a copy may take is for the job's timeout to say.
    {"statement_timeout", "0", 0},
    {"lock_timeout", "0", 0},
    {"transaction_timeout", "0", 170000},
    {"idle_in_transaction_session_timeout", "0", 0},
    {"idle_session_timeout", "0", 140000},
    // What one server writes as text, the other must read as the same value.
    {"DateStyle", "ISO", 0},
    {"IntervalStyle", "postgres", 0},
    {"extra_float_digits", "3", 0},
    {"bytea_output", "hex", 0},
    {"lc_monetary", "C", 0},
    {"xmloption", "content", 0},
    {"array_nulls", "on", 0},
    {"search_path", "", 0},
    {"standard_conforming_strings", "on", 0},
    // Fail rather than copy the rows that a policy shows.
    {"row_security", "off", 0},
    // A check that is newer than the snapshot says nothing about the rows in it.
    {"constraint_exclusion", "off", 0},
    // Notice a lost host.
    {"tcp_keepalives_idle", "60", 0},
    {"tcp_keepalives_interval", "10", 0},
    {"tcp_keepalives_count", "6", 0},
    // A stream is one process on the server too.
    {"max_parallel_workers_per_gather", "0", 0},
    {"synchronize_seqscans", "off", 0},
    {"jit", "off", 0},
    // Or each range of pages would be a scan of the whole table.
    {"enable_tidscan", "on", 0},
    {"check_function_bodies", "off", 0},
    {"client_min_messages", "warning", 0},
};

// Notice a killed mover in the middle of a statement. A server on Windows refuses it.
static const Pin WATCH_CLIENT = {"client_connection_check_interval", "500", 140000};

static void append_option(GString *conninfo, const char *keyword, const char *value)
{
    g_autoptr(GString) escaped = g_string_new(value);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "'", "\\'", 0);
    g_string_append_printf(conninfo, " %s='%s'", keyword, escaped->str);
}

static bool append_address(GString *conninfo, const char *address, GError **error)
{
    if (!strchr(address, '=') && !strstr(address, "://")) {
        append_option(conninfo, "host", address);
        return true;
    }
    g_autofree char *message = NULL;
    PQconninfoOption *options = PQconninfoParse(address, &message);
    if (!options)
        return REFUSE(error, EINVAL, "the address is no host, libpq URI or connection string: %s",
                      message);
    for (const PQconninfoOption *option = options; option->keyword; option++) {
        if (option->val)
            append_option(conninfo, option->keyword, option->val);
    }
    PQconninfoFree(options);
    return true;
}

// Changes nothing that lasts. A pooler gives its clients process numbers of its own making.
static bool identify_server(Session *session, bool tries_watch, GError **error)
{
    g_autofree char *watch =
        sql_format("SET LOCAL %s = %L;", WATCH_CLIENT.name, WATCH_CLIENT.value);
    g_autoptr(PGresult) server = session_query(
        session, error,
        "SET LOCAL statement_timeout = 0; SET LOCAL transaction_isolation = 'read committed'; %s"
        "SELECT pg_catalog.pg_backend_pid(), pg_catalog.pg_is_in_recovery()",
        tries_watch ? watch : "");
    if (!server)
        return false;
    session->is_pooled = result_number(server, 0, 0) != PQbackendPID(session->connection);
    session->is_standby = result_flag(server, 0, 1);
    return true;
}

// These two decide how a script is read, before any of it runs. Drivers depend on them, so a
// pooler keeps them apart for each of its clients.
static bool pin_reading(Session *session, GError **error)
{
    // Under SQL_ASCII a server passes bytes on as they are. Under UTF8 it would refuse some.
    const bool is_raw = g_str_equal(session_server_encoding(session), "SQL_ASCII");
    const char *encoding = is_raw ? "SQL_ASCII" : "UTF8";
    const bool conforms =
        g_strcmp0(PQparameterStatus(session->connection, "standard_conforming_strings"), "on") == 0;
    if (!conforms && session->is_pooled)
        session->bar_to_dump = "the source's address is a pooler, and standard_conforming_strings "
                               "is off there";
    return (conforms && g_str_equal(session_client_encoding(session), encoding)) ||
           session_run(session, error,
                       "SET client_encoding = %L; SET standard_conforming_strings = on", encoding);
}

// A pooler may give the next transaction another session, and this session to another client. So
// behind one, each transaction sets them all for itself.
static bool pin_settings(Session *session, GString *options, GError **error)
{
    const int version = PQserverVersion(session->connection);
    const bool can_watch =
        version >= WATCH_CLIENT.first_server && identify_server(session, true, NULL);
    if ((!can_watch && !identify_server(session, false, error)) || !pin_reading(session, error))
        return false;

    const char *set = session->is_pooled ? "SET LOCAL " : "SET ";
    g_autoptr(GString) script = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(PINS) + can_watch; i++) {
        const Pin *pin = i < G_N_ELEMENTS(PINS) ? &PINS[i] : &WATCH_CLIENT;
        if (version < pin->first_server)
            continue;
        sql_append(script, "%s%s = %L;", set, pin->name, pin->value);
        sql_append(options, " -c %s=%s", pin->name, pin->value);
    }
    sql_append(script, "%s%stransaction_isolation = 'read committed';", set,
               session->is_pooled ? "" : "default_");
    if (!session->is_pooled)
        return session_run(session, error, "%s", script->str);
    session->pins = intern(script->str);
    return true;
}

static char *describe_for_dump(const Session *session, GString *conninfo, const char *options)
{
    // A pooler refuses them. pg_dump sets the ones that it cannot do without.
    if (!session->is_pooled)
        append_option(conninfo, "options", options);
    // An address may list several hosts, and Debian's pg_dump has defaults of its own.
    append_option(conninfo, "host", PQhost(session->connection));
    append_option(conninfo, "hostaddr", PQhostaddr(session->connection));
    append_option(conninfo, "port", PQport(session->connection));
    append_option(conninfo, "dbname", PQdb(session->connection));
    return g_strdup(conninfo->str);
}

// libpq gives no code for a connection that was refused.
static bool refuse_connection(const Session *session, GError **error)
{
    const char *message = PQerrorMessage(session->connection);
    const bool is_full = strstr(message, "too many c") || strstr(message, "connection slots") ||
                         strstr(message, "no more connections");
    return REFUSE(error, EIO, "%s: %s%s", side_name(session->side), message,
                  is_full ? "Set this system's max_sessions to what the server has room for." : "");
}

bool connect_session(Session *session, const json_t *system, GError **error)
{
    const char *side = side_name(session->side);
    g_autoptr(GString) conninfo = g_string_new(CONNECTION_DEFAULTS);
    if (!append_address(conninfo, field_text(system, "address") ?: "", error))
        return REFUSE_WITHIN(error, "%s: ", side);
    if (field_text(system, "user"))
        append_option(conninfo, "user", field_text(system, "user"));

    session->connection = PQconnectdb(conninfo->str);
    if (PQstatus(session->connection) != CONNECTION_OK)
        return refuse_connection(session, error);
    if (PQserverVersion(session->connection) < OLDEST_SERVER)
        return REFUSE(error, ENOTSUP, "%s: PostgreSQL 12 or later is needed", side);
    session->cancel = PQgetCancel(session->connection);
    session->socket = fcntl(PQsocket(session->connection), F_DUPFD_CLOEXEC, 0);
    if (session->socket < 0)
        return REFUSE_ERRNO(error, "%s", side);

    g_autoptr(GString) options = g_string_new(PQoptions(session->connection));
    if (!pin_settings(session, options, error))
        return false;
    session->conninfo = describe_for_dump(session, conninfo, options->str);
    return true;
}

// pg_dump empties the search path for its whole session, which a pooler in transaction mode would
// hand to others. No pooler tells its mode. But if two clients take turns, then in that mode they
// meet in one server process, or one of them moves to another.
bool connect_judge_pooler(Session *session, const json_t *systems, GError **error)
{
    if (!session->is_pooled)
        return true;
    g_autoptr(Session) other = session_open(systems, session->side, error);
    int64_t processes[2] = {0};
    for (int turn = 0; other && turn < 3 * POOLER_PROBES; turn++) {
        // The turns are uneven, or two processes that are used in rotation would look like ours.
        const bool is_own = turn % 3 == 0;
        g_autoptr(PGresult) found =
            session_query(is_own ? session : other, error, "SELECT pg_backend_pid()");
        if (!found)
            return false;
        const int64_t process = result_number(found, 0, 0);
        if (process == processes[!is_own] || (processes[is_own] && process != processes[is_own]))
            session->bar_to_dump = "the source's address is a pooler in transaction mode, whose "
                                   "other clients would inherit pg_dump's settings";
        processes[is_own] = process;
    }
    return other != NULL;
}
