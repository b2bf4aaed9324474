#!/bin/bash
# The PostgreSQL mover: locks, and the readers of the target.
# shellcheck disable=SC2119 source=tests/mount/postgres-lib.sh
. "$(dirname "$0")/postgres-lib.sh"

make_loaded_shop() {
    make_pair
    load_fixture shop
    copy_all
    on_source "UPDATE customers SET name = 'new'"
    echo replace >mode
}

holder_pid() { server_sql "$1" "$DB" -c "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"; }

# await_waiting SERVER TABLE
await_waiting() { wait_for status_has "a lock on public.$2 on the $1, held by pid $(holder_pid "$1")"; }

# Each of these would fail if it queued behind the mover for good.
assert_readable() {
    local table
    for table; do
        for _ in {1..5}; do on_target "SET lock_timeout = '${PATIENCE}s'; SELECT FROM $table LIMIT 0"; done
    done
}

test_one_open_reader_holds_up_no_other() {
    make_loaded_shop
    hold target 'SELECT FROM orders'
    echo start >ctl
    await_waiting target orders
    assert_readable customers lines orders
    release target
    assert_ends completed
    assert_same_rows
    assert_equal "$(grep -c 'public.orders: started' log)" 2
}

test_an_open_reader_of_a_table_outside_the_job_is_waited_for_too() {
    make_loaded_shop
    on_target 'CREATE TABLE reviews (order_id int REFERENCES orders)'
    hold target 'SELECT FROM reviews'
    echo start >ctl
    await_waiting target reviews
    assert_readable customers lines orders reviews
    release target
    assert_ends completed
}

test_a_table_on_its_own_waits_with_no_lock_on_either_side() {
    make_pair
    make_big
    on_target 'CREATE TABLE big (id int, body text) PARTITION BY LIST (id); CREATE TABLE leaf PARTITION OF big DEFAULT'
    echo replace >mode
    echo 1G >objects/public.big/size
    echo 1 >data_streams
    echo 1K >"$MNT/systems/dr/rate"
    hold target 'SELECT FROM leaf'
    echo start >ctl
    await_waiting target leaf
    assert_equal "$(jq '.tasks[0].seconds_left' status.json)" null
    assert_readable big
    on_source "SET lock_timeout = '${PATIENCE}s'; BEGIN; LOCK big; COMMIT"
    release target
    assert_ends completed
    assert_target 'SELECT count(*) FROM big' 20000
}

test_the_timeout_ends_a_wait_for_a_lock() {
    make_loaded_shop
    hold target 'SELECT FROM orders'
    echo 2 >timeout
    run_job failed
    assert_target "SELECT count(*) FROM customers WHERE name = 'new'" 0
    assert_tidy
}

# read_in_turn TABLE...: two clients, each of which always has the first table.
read_in_turn() {
    local script=$WORK/readers-$1
    { echo 'BEGIN;' && printf 'SELECT count(*) FROM %s;\n\\sleep 20 ms\n' "$@" && echo 'COMMIT;'; } >"$script"
    in_background "$postgres_bin/pgbench" --no-vacuum --client=2 --time=3600 --file="$script" \
        "$(server_uri target "$DB")"
    ((readers += 2))
    wait_for target_gives "SELECT count(*) FROM pg_stat_activity
        WHERE application_name = 'pgbench' AND datname = current_database()" "$readers"
}

check_readers_survive() {
    local deadlocks
    deadlocks=$(grep -c 'deadlock detected' "$servers/target.log" || true)
    for _ in 1 2 3; do run_job completed; done
    assert_same_rows
    assert_equal "$(grep -c 'deadlock detected' "$servers/target.log" || true)" "$deadlocks"
}

test_readers_that_take_the_child_first_meet_no_deadlock() {
    make_loaded_shop
    readers=0
    read_in_turn lines orders customers
    read_in_turn orders customers
    check_readers_survive
}

test_readers_in_opposite_orders_starve_nothing() {
    make_loaded_shop
    on_target 'CREATE TABLE reviews (order_id int REFERENCES orders ON DELETE CASCADE);
        INSERT INTO reviews VALUES (500), (NULL)'
    local schema after readers=0
    schema=$(dump_of target --schema-only)
    read_in_turn lines orders
    read_in_turn orders lines
    run_job completed
    assert_target "SELECT count(*), (SELECT count(*) FROM reviews) FROM customers WHERE name = 'new'" '100|2'
    after=$(dump_of target --schema-only)
    assert_equal "$after" "$schema"
    assert_target 'SELECT DISTINCT tgenabled FROM pg_trigger' O

    on_source 'DELETE FROM lines WHERE order_id = 500; DELETE FROM orders WHERE id = 500'
    run_job failed
    assert_error public.orders 'foreign key constraint "reviews_order_id_fkey"'
    assert_target 'SELECT count(*) FROM orders' 1000
    target_gives "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'pgbench'
        AND datname = current_database()" 4 || fail 'a reader has failed'
}

test_long_readers_that_overlap_starve_nothing() {
    make_pair
    make_big
    make_old_big
    echo replace >mode
    echo 'SELECT pg_sleep(1.5) FROM big LIMIT 1' >"$WORK/reader"
    in_background "$postgres_bin/pgbench" --no-vacuum --client=4 --rate=20 --time=3600 --file="$WORK/reader" \
        "$(server_uri target "$DB")"
    at_end 'release target'
    wait_for target_gives "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'" 4
    run_job completed
    assert_same_rows
}

test_the_target_is_not_locked_while_the_source_is() {
    make_pair
    make_big
    on_source 'CREATE TABLE later AS SELECT 1 AS n'
    on_target 'CREATE TABLE later AS SELECT -1 AS n'
    echo discover >ctl
    echo replace >mode
    echo 1 >"$MNT/slots/dr/limit"
    close_gate
    echo start >ctl
    await_gate
    coproc locker { server_sql source "$DB"; }
    local pid
    echo 'BEGIN; LOCK later; SELECT pg_backend_pid();' >&"${locker[1]}"
    read -r pid <&"${locker[0]}"
    open_gate
    wait_for status_has "a lock on public.later on the source, held by pid $pid"
    assert_target "SET lock_timeout = '${PATIENCE}s'; TABLE later" -1
    echo '\q' >&"${locker[1]}"
    assert_ends completed
    assert_same_rows
}

test_jobs_in_opposite_directions_both_end() {
    make_pair
    local server table="CREATE TABLE big AS SELECT n, repeat('x', 200) AS body FROM generate_series(1, 100000) n"
    on_source "$table"
    on_target "$table"
    make_job back dr prod
    mkdir {.,../back}/objects/public.big
    echo replace | tee {.,../back}/mode >/dev/null
    # Neither gets its target until both are reading.
    for server in source target; do hold "$server" 'SELECT FROM big LIMIT 0'; done
    echo start | tee {.,../back}/ctl >/dev/null
    wait_for grep -q 'a lock on' status
    wait_for grep -q 'a lock on' ../back/status
    release source
    release target
    timeout "$PATIENCE" cat wait ../back/wait >"$WORK/ends" 2>/dev/null || (($? == 1))
    assert_contains "$(<"$WORK/ends")" completed
    assert_same_rows
}

test_an_autovacuum_gives_way() {
    make_pair
    make_big
    start_server vacuumed -c autovacuum=on -c autovacuum_naptime=1 -c autovacuum_vacuum_cost_limit=1 \
        -c autovacuum_vacuum_cost_delay=100
    server_sql vacuumed postgres -c 'VACUUM ANALYZE'
    server_sql vacuumed "$DB" -c 'VACUUM ANALYZE' -c "CREATE TABLE big AS SELECT n AS id, '' AS body
        FROM generate_series(1, 200000) n; DELETE FROM big"
    point dr vacuumed
    wait_for gives vacuumed "SELECT count(*) FROM pg_stat_activity WHERE query ~ '^autovacuum.*big'" 1
    echo replace >mode
    run_job completed
}

make_night_before() {
    make_pair
    on_source "$1; INSERT INTO big SELECT n, repeat('x', 100) FROM generate_series(1, 20000) n"
    echo replace >mode
    copy_all
    on_source 'DELETE FROM big WHERE id > 15000'
}

# check_snapshots ROWS: a transaction sees so many in `big`, although it began only while the run was
# writing them. An index makes the run wait there.
check_snapshots() {
    on_target "CREATE FUNCTION gate(int) RETURNS int IMMUTABLE LANGUAGE plpgsql
            AS 'BEGIN IF \$1 = 1 THEN PERFORM pg_advisory_xact_lock_shared(1); END IF; RETURN 0; END';
        CREATE INDEX ON big (gate(id))"
    hold target 'SELECT pg_advisory_lock(1)'
    coproc reader { server_sql target "$DB"; }
    local seen
    echo start >ctl
    wait_for target_gives "$SESSIONS AND wait_event = 'advisory'" 1
    echo 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1;' >&"${reader[1]}"
    read -r seen <&"${reader[0]}"
    release target
    assert_ends completed
    echo 'SELECT count(*) FROM big; \q' >&"${reader[1]}"
    read -r seen <&"${reader[0]}"
    assert_equal "$seen" "$1"
    assert_same_rows
}

PLAIN='CREATE TABLE big (id int PRIMARY KEY, body text)'
TIED="$PLAIN; CREATE TABLE child (id int REFERENCES big ON DELETE CASCADE)"
PARTED="$PLAIN PARTITION BY RANGE (id);
    CREATE TABLE low PARTITION OF big FOR VALUES FROM (0) TO (9000) PARTITION BY HASH (id);
    CREATE TABLE even PARTITION OF low FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE odd PARTITION OF low FOR VALUES WITH (MODULUS 2, REMAINDER 1);
    CREATE TABLE rest PARTITION OF big DEFAULT"

# use_plain_role RIGHTS
use_plain_role() {
    on_target "CREATE ROLE $DB LOGIN PASSWORD '$password'; GRANT CREATE ON SCHEMA public TO $DB;
        GRANT $1 ON ALL TABLES IN SCHEMA public TO $DB"
    echo "$DB" >"$MNT/systems/dr/user"
}

test_an_older_snapshot_sees_the_new_rows_of_a_table_on_its_own() {
    make_night_before "$PLAIN"
    check_snapshots 15000
}

test_an_older_snapshot_sees_the_new_rows_of_a_table_that_is_partitioned_alike() {
    make_night_before "$PARTED"
    echo checksum >verify
    echo 'id > 0' >objects/public.big/where
    echo 3 >data_streams
    check_snapshots 15000
}

test_an_older_snapshot_sees_the_old_rows_of_a_table_that_is_partitioned_otherwise() {
    make_night_before "$PARTED"
    on_source 'DELETE FROM rest WHERE id >= 12000'
    on_target 'DELETE FROM rest WHERE id >= 12000; CREATE TABLE late PARTITION OF big FOR VALUES FROM (12000) TO (20001)'
    on_source "INSERT INTO big VALUES (12000, 'in the default partition only here')"
    assert_same_rows() { assert_target 'SELECT count(*), max(id) FROM big' '12000|12000'; }
    check_snapshots 11999
    assert_contains "$(<"$servers/target.log")" 'new row for relation "rest" violates partition constraint'
}

test_an_older_snapshot_sees_the_old_rows_of_a_staged_table() {
    make_night_before "$PLAIN"
    add_agents second
    echo 2 >data_streams
    check_snapshots 20000
}

test_an_older_snapshot_sees_the_old_rows_of_tied_tables() {
    make_night_before "$TIED"
    check_snapshots 20000
}

test_an_older_snapshot_sees_the_old_rows_of_tied_tables_of_another_owner() {
    make_night_before "$TIED"
    use_plain_role 'INSERT, TRUNCATE'
    assert_fails '' put ctl check
    assert_contains "$(<findings)" 'needs DELETE on'
    run_job failed
    assert_error public.big 'the role needs DELETE'
    on_target "GRANT DELETE ON big, child TO $DB"
    check_snapshots 20000
}

test_an_index_stays_while_a_key_that_stays_needs_it() {
    make_night_before "$TIED; CREATE INDEX by_parent ON child (id)"
    on_source 'INSERT INTO child SELECT generate_series(1, 9000)'
    use_plain_role ALL
    on_target "ALTER TABLE child OWNER TO $DB"
    local index="SELECT 'by_parent'::regclass::oid" before
    before=$(on_target "$index")
    check_snapshots 20000
    assert_target "$index" "$before"
}

test_tied_tables_whose_deletes_are_not_published_are_not_staged() {
    make_night_before "$TIED; ALTER TABLE child ADD PRIMARY KEY (id)"
    on_target "SET client_min_messages = error; CREATE PUBLICATION some_of FOR ALL TABLES WITH (publish = 'insert, truncate')"
    check_snapshots 15000
}

test_a_table_that_cannot_be_deleted_from_is_not_staged() {
    make_night_before "$PLAIN"
    use_plain_role 'INSERT, TRUNCATE'
    add_agents second
    echo 2 >data_streams
    check_snapshots 15000
}

test_tied_tables_without_a_replica_identity_are_not_staged() {
    make_night_before "$TIED"
    on_target 'SET client_min_messages = error; CREATE PUBLICATION everything FOR ALL TABLES'
    check_snapshots 15000
}

run_postgres_tests "$@"
