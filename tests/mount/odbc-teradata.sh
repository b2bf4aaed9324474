#!/bin/bash
# Teradata through the ODBC mover. PostgreSQL stands in for it, behind its own driver, with
# Teradata's dictionary (teradata-dbc.sql) and grammar (teradata-proxy.py).
# shellcheck source=tests/mount/odbc-lib.sh
. "$(dirname "$0")/odbc-lib.sh"

on_teradata() { server_sql source "$1_$DB" "${@:2}"; }
prod() { on_teradata prod -c "$1"; }
dr() { on_teradata dr -c "$1"; }

# The job goes from prod to dr, and each has the database sales.
make_teradata() {
    make_systems
    in_background python3 "$TESTS/mount/teradata-proxy.py" "${server_port[source]}" >"$WORK/port"
    wait_for has_lines "$WORK/port" 1
    local name
    for name in prod dr; do
        server_sql source postgres -c "CREATE DATABASE ${name}_$DB"
        on_teradata "$name" -f "$TESTS/mount/teradata-dbc.sql" -c 'CREATE SCHEMA sales'
        add_data_source "${name}_$DB" 'Driver=PostgreSQL Unicode' Servername=127.0.0.1 "Port=$(<"$WORK/port")" \
            "Database=${name}_$DB" UserName=postgres "Password=$password" SSLmode=disable
        mkdir "$MNT/systems/$name"
        echo "${name}_$DB" >"$MNT/systems/$name/address"
        echo 120 >"$MNT/systems/$name/amps"
    done
    echo prod >source
    echo dr >target
}

make_dictionary() {
    make_teradata
    echo auto >"$MNT/systems/prod/amps"
    prod "CREATE TABLE sales.orders (n int PRIMARY KEY, day date) PARTITION BY RANGE (n);
        CREATE TABLE sales.\"Tiny one\" (n int); CREATE TABLE sales.scans (n int, page bytea, note text);
        COMMENT ON TABLE sales.\"Tiny one\" IS 'SET, MAP = TD_1AmpSparseMap_1Node';
        CREATE VIEW sales.late AS TABLE sales.orders; CREATE SCHEMA \"SysAdmin\";
        CREATE TABLE \"SysAdmin\".FastLog (n int); CREATE TABLE sales.\"dmfs_3fa2c81b07_9e41d0c2_ET\" (n int)"
}

test_a_system_discovers_its_amps_version_maps_and_tables() {
    make_dictionary
    cd "$MNT/systems/prod" || exit
    echo discover >ctl
    assert_equal "$(cat amps version maps)" $'120\n17.20.03.09\nTD_1AmpSparseMap_1Node 1\nTD_Map1 120'
    assert_reads tables.csv 'name,size,partitioned,source_map,multiset,lobs
sales.Tiny one,2048,no,TD_1AmpSparseMap_1Node,no,no
sales.orders,4096,yes,TD_Map1,yes,no
sales.scans,6144,no,TD_Map1,yes,yes'
    cd "$MNT/jobs/nightly" || exit
    echo discover >ctl
    assert_equal "$(jq -r '.objects[] | "\(.utility) \(.source_sessions)"' plan.json | xargs)" \
        'tptapi_load 1 tptapi_update 13 jdbc 1'
}

test_a_job_discovers_tables_that_it_can_plan_without_maps() {
    make_dictionary
    echo 120 >"$MNT/systems/prod/amps"
    echo '!SALES.ORDERS' >select
    echo discover >ctl
    assert_equal "$(jq -r '.objects[] | "\(.name) \(.size) \(.utility)"' plan.json)" \
        $'sales.Tiny one 2048 tptapi_load\nsales.scans 6144 jdbc'
    assert_reads problems ''
}

test_a_version_before_maps_and_a_database_of_another_kind() {
    make_dictionary
    prod "UPDATE dbc.DBCInfoV SET InfoData = '15.10.07.02'; DROP TABLE dbc.MapsV;
        ALTER VIEW dbc.TablesV RENAME MapName TO absent"
    cd "$MNT/systems/prod" || exit
    echo discover >ctl
    assert_equal "$(cat version maps)" 15.10.07.02
    assert_contains "$(<tables.csv)" sales.orders,4096
    echo teradata >../maria/kind
    assert_refused "set the system's kind to odbc" put ../maria/ctl discover
}

make_edges() {
    prod "CREATE TABLE sales.edges (n bigint NOT NULL, tiny byteint, price numeric(38,2), loose number,
            ratio float8, code char(4), name varchar(9), story text, page bytea, day date, clock time(3),
            moment timestamp(6), there zoned, doc json);
        CREATE UNIQUE INDEX ON sales.edges (n);
        INSERT INTO sales.edges VALUES
            (-9223372036854775808, -128, repeat('9', 36)::numeric + .99, '-.05', 0.1::float8 + 0.2, 'a', 'Köln ',
             repeat('é''', 40000), '\\x00ff', '0001-01-01', '23:59:59.999', '9999-12-31 23:59:59.999999',
             '2027-01-01 01:30:00.500000+05:30', '{\"a\":  1}'),
            (2, 127, 0, '1.25E+021', 1.7976931348623157e308, '', '', '', '', NULL, NULL, NULL, NULL, NULL),
            (3, NULL, NULL, '1.5E-7', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
            (4, NULL, NULL, '120.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)"
    echo sales.edges,1G >objects.csv
}

# edges NUMBER TIMESTAMP: a query for the rows, with those two columns cast to these types.
edges() {
    echo "SET TimeZone = UTC; SELECT n, tiny, price, loose::$1, ratio, code::text, name, md5(story),
        page, day, clock, moment, there::$2, doc FROM sales.edges ORDER BY n"
}

test_every_type_arrives_in_postgres() {
    make_teradata
    make_edges
    echo pg >target
    echo 2 >data_streams
    run_job completed
    assert_on pg "$(edges numeric timestamptz)" "$(prod "$(edges numeric timestamptz)")"
    assert_on pg "SELECT string_agg(format_type(atttypid, atttypmod), ', ' ORDER BY attnum) FROM pg_attribute
        WHERE attrelid = 'sales.edges'::regclass AND attnum > 0" "bigint, smallint, numeric(38,2), numeric, \
double precision, character varying(4), character varying(9), text, bytea, date, time(3) without time zone, \
timestamp(6) without time zone, timestamp(6) with time zone, json"
    assert_on pg "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'sales.edges'::regclass" \
        'PRIMARY KEY (n)'
    assert_contains "$(<log)" 'has one stream'
}

test_jdbc_creates_a_table_with_every_type() {
    make_teradata
    make_edges
    echo yes >lobs
    echo 'TD_1AmpSparseMap_1Node 1' >"$MNT/systems/dr/maps"
    echo TD_1AmpSparseMap_1Node >objects/sales.edges/target_map
    assert_reads objects/sales.edges/plan/utility jdbc
    run_job completed
    assert_equal "$(dr "$(edges numeric text)")" "$(prod "$(edges numeric text)")"
    assert_equal "$(dr "SELECT TableName FROM dbc.TablesV WHERE DatabaseName = 'SALES'")" edges
    assert_equal "$(dr "SELECT obj_description('sales.edges'::regclass)")" 'MAP = TD_1AmpSparseMap_1Node'
}

NOTES='SELECT string_agg(n || note, $$ $$ ORDER BY n, note) FROM sales.notes'

make_notes() {
    make_teradata
    prod "CREATE TABLE sales.notes (n int, note text); INSERT INTO sales.notes VALUES (1, 'a'), (2, 'b')"
    dr "CREATE TABLE sales.notes (n int PRIMARY KEY, note text); INSERT INTO sales.notes VALUES (2, 'old'), (9, 'z')"
    echo sales.notes >objects.csv
    echo jdbc >force_utility
}

test_jdbc_in_each_mode() {
    make_notes
    echo check >ctl || true
    assert_contains "$(<findings)" 'mode load expects none'
    echo merge >mode
    echo check >ctl
    run_job completed
    assert_equal "$(dr "$NOTES")" '1a 2b 9z'
    echo replace >mode
    echo 'n = 1' >objects/sales.notes/where
    run_job completed
    assert_equal "$(dr "$NOTES")" 1a
    echo append >mode
    echo 'n = 2' >objects/sales.notes/where
    run_job completed
    assert_equal "$(dr "$NOTES")" '1a 2b'
    assert_written sales.notes 1
}

test_a_failed_jdbc_copy_leaves_the_old_rows() {
    make_notes
    prod "INSERT INTO sales.notes VALUES (2, 'again')"
    for mode in replace merge append; do
        echo "$mode" >mode
        run_job failed
        assert_error sales.notes key
        assert_equal "$(dr "$NOTES")" '2old 9z'
    done
}

test_postgres_goes_into_teradata() {
    make_teradata
    on pg "CREATE SCHEMA sales; CREATE TABLE sales.notes (n int PRIMARY KEY, note text, done bool, at timestamptz);
        INSERT INTO sales.notes VALUES (1, 'a', true, '2027-01-01 00:30+01')"
    echo pg >source
    echo discover >ctl
    run_job completed
    assert_equal "$(dr 'TABLE sales.notes')" '1|a|1|2026-12-31 23:30:00'
}

test_what_could_change_a_value_is_refused() {
    make_teradata
    prod "CREATE TABLE sales.spans (span daterange); CREATE TABLE sales.names (name varchar(5));
        CREATE TABLE sales.ids (n int GENERATED ALWAYS AS IDENTITY); CREATE VIEW sales.seen AS TABLE sales.names;
        CREATE TABLE sales.long (name varchar(5)); INSERT INTO sales.long VALUES ('abcde')"
    dr "CREATE TABLE sales.names (name varchar(5)); COMMENT ON COLUMN sales.names.name IS 'U';
        CREATE TABLE sales.ids (n int GENERATED ALWAYS AS IDENTITY); CREATE TABLE sales.long (name varchar(4))"
    echo jdbc >force_utility
    echo discover >ctl
    printf 'name,type\nsales.seen,view\n' >>objects.csv
    run_job failed
    assert_error sales.spans 'has the type PD'
    assert_error sales.seen 'has no type, as it is in a view'
    assert_error sales.names UPPERCASE
    assert_error sales.ids 'is generated'
    assert_error sales.long 'is too long'
}

sessions_on_dr() { [[ $(dr 'SELECT count(*) - 1 FROM dbc.SessionInfoV') == "$1" ]]; }

test_a_killed_movers_stage_is_dropped_once_no_session_could_be_filling_it() {
    make_notes
    echo replace >mode
    local stage=dmfs_stage_0123456789abcdef
    local left="SELECT TableName FROM dbc.TablesV WHERE DatabaseName = 'sales' ORDER BY 1"
    dr "CREATE TABLE sales.$stage (n int)"
    in_background dr 'SELECT pg_sleep(600)' 2>/dev/null
    wait_for sessions_on_dr 1
    run_job completed
    assert_equal "$(dr "$left" | xargs)" "$stage notes"
    dr 'SELECT pg_terminate_backend(SessionNo) FROM dbc.SessionInfoV WHERE SessionNo <> pg_backend_pid()' >/dev/null
    wait_for sessions_on_dr 0
    run_job completed
    assert_equal "$(dr "$left")" notes
}

test_two_names_for_one_system_copy_nothing_onto_itself() {
    make_notes
    prod "CREATE ROLE writer_$DB LOGIN SUPERUSER PASSWORD '$password'"
    echo "DSN=prod_$DB;UID=writer_$DB" >"$MNT/systems/dr/address"
    echo replace >mode
    run_job failed
    assert_error sales.notes 'are one database'
}

run_odbc_tests "$@"
