# shellcheck shell=bash disable=SC2154
# A throw-away MariaDB server on loopback, beside those of postgres-servers.sh, whose directory,
# password and user it shares. Data sources go into a private odbc.ini.

have_mariadb() { [[ -x /usr/sbin/mariadbd ]]; }

# mariadb_start [OPTION...]: after servers_start. It sets ODBCINI, so dmfs must be mounted after it.
mariadb_start() {
    export ODBCINI=$servers/odbc.ini
    (umask 077 && : >"$ODBCINI" && printf '[client]\nuser=mover\npassword=%s\n' "$password" >"$servers/my.cnf")
    "${as_server[@]}" mkdir "$servers/maria"
    "${as_server[@]}" env -C / mariadb-install-db --no-defaults --datadir="$servers/maria" \
        --tmpdir="$servers/maria" --innodb-log-file-size=16M "$@" --skip-test-db \
        --skip-name-resolve >"$servers/maria.log" 2>&1 ||
        { cat "$servers/maria.log" >&2 && return 1; }
    printf '%s\n' 'SET sql_log_bin = 0;' "GRANT ALL ON *.* TO mover@'127.0.0.1' IDENTIFIED BY '$password' WITH GRANT OPTION;" |
        "${as_server[@]}" tee "$servers/maria.sql" >/dev/null
    cp -a "$servers/maria" "$servers/maria-empty"
    mariadb_launch maria "$@"
}

# mariadb_launch NAME [OPTION...]: a server on the files in $servers/NAME.
mariadb_launch() {
    local data=$servers/$1
    server_port[$1]=$(free_port)
    "${as_server[@]/QUIT/KILL}" env -C / /usr/sbin/mariadbd --no-defaults --datadir="$data" --tmpdir="$data" \
        --innodb-log-file-size=16M --character-set-server=utf8mb4 "${@:2}" --skip-name-resolve \
        --bind-address=127.0.0.1 --port="${server_port[$1]}" --socket="$data/socket" \
        --init-file="$servers/maria.sql" >>"$data.log" 2>&1 </dev/null &
    # shellcheck disable=SC2034
    server_pid[$1]=$!
    disown
    until mariadb_on "$1" mysql -e '' 2>/dev/null; do
        kill -0 "${server_pid[$1]}" 2>/dev/null || { cat "$data.log" >&2 && return 1; }
        sleep 0.05
    done
}

# mariadb_on SERVER DATABASE [ARGUMENT...]: the client, printing bare values between tabs.
mariadb_on() {
    mariadb --defaults-file="$servers/my.cnf" --host=127.0.0.1 --port="${server_port[$1]}" \
        --default-character-set=utf8mb4 --batch --skip-column-names "${@:2}"
}

# mariadb_sql DATABASE [ARGUMENT...]
mariadb_sql() { mariadb_on maria "$@"; }

# add_data_source NAME KEYWORD=VALUE...
add_data_source() { printf '%s\n' "[$1]" "${@:2}" >>"$ODBCINI"; }

# add_mariadb_source NAME DATABASE [USER [SERVER]]
add_mariadb_source() {
    add_data_source "$1" 'Driver=MariaDB Unicode' Server=127.0.0.1 "Port=${server_port[${4:-maria}]}" \
        "Database=$2" "UID=${3:-mover}" "PWD=$password"
}
