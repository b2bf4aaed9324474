#!/bin/bash
# The ODBC mover when things break or change under it: each table is whole-old or whole-new.
# shellcheck source=tests/mount/odbc-lib.sh
. "$(dirname "$0")/odbc-lib.sh"

BIG='CREATE TABLE big (id int PRIMARY KEY, body varchar(200))'
SUMS='SELECT count(*), sum(id) FROM big'
NEW='30000|450015000'
STAGES_OF_MARIA="SELECT count(*) FROM information_schema.tables WHERE table_name LIKE 'dmfs_stage%' AND table_schema = database()"

make_big() { on "$1" "$BIG; INSERT INTO big SELECT n, '$(printf %0150d 0)' FROM $(series "$1" 30000)"; }
make_old() { on "$1" "DROP TABLE IF EXISTS big; $BIG; INSERT INTO big VALUES (-1, 'old')"; }
assert_old() { assert_on "$1" "$SUMS" '1|-1'; }

# hold_maria SQL: runs it in a session that stays until release_maria.
hold_maria() {
    on maria "$1; SELECT sleep(1e6)" &>/dev/null &
    at_end release_maria
    wait_for answers maria "SELECT count(*) FROM information_schema.processlist WHERE state = 'User sleep'" 1
}

release_maria() {
    on maria "SELECT concat('KILL ', id, ';') FROM information_schema.processlist WHERE state = 'User sleep'" | on maria
}

# shut_gate ID: reading `big` will stop at that row.
shut_gate() {
    if [[ $SOURCE == maria ]]; then
        echo "id <> $1 OR get_lock('$DB', 1e6) + release_lock('$DB')" >"$(object big)/where"
        hold_maria "DO get_lock('$DB', 1e6)"
    else
        echo "id <> $1 OR pg_advisory_xact_lock_shared(1) IS NOT NULL" >"$(object big)/where"
        hold target 'SELECT pg_advisory_lock(1)'
    fi
}

lift_gate() { if [[ $SOURCE == maria ]]; then release_maria; else release target; fi; }

AT_GATE="SELECT count(*) FROM information_schema.processlist WHERE state = 'User lock'"
is_at_gate() {
    if [[ $SOURCE == maria ]]; then
        answers maria "$AT_GATE" 1
    else
        target_gives "$SESSIONS AND wait_event = 'advisory'" 1
    fi
}

# By then, most rows have gone to the target.
start_to_gate() {
    shut_gate 29000
    echo start >ctl
    wait_for is_at_gate
}

# The pids of the mount's ODBC movers.
movers() {
    local parents=$DAEMON
    while parents=$(pgrep -d, -P "$parents"); do pgrep -x odbc -P "$parents" || true; done
}

kill_movers() {
    # shellcheck disable=SC2046
    kill -KILL $(movers) 2>/dev/null || true
}

test_a_killed_mover_leaves_the_old_rows() {
    make_systems
    make_big maria
    make_big pg
    on pg 'ALTER TABLE big RENAME TO kept'
    local pair mode
    for pair in maria:pg maria:lite maria:pgodbc pg:maria2; do
        [[ $pair != pg:* ]] || on pg 'DROP TABLE big; ALTER TABLE kept RENAME TO big'
        from_to "${pair%:*}" "${pair#*:}" big
        for mode in replace merge; do
            echo "$pair $mode"
            make_old "$(<target)"
            echo $mode >mode
            start_to_gate
            kill_movers
            assert_ends failed
            lift_gate
            assert_old "$(<target)"
        done
        run_job completed restart
        assert_on "$(<target)" "$SUMS" '30001|450014999'
    done
}

test_a_missing_table_appears_whole_or_not_at_all() {
    make_systems
    make_big pg
    from_to pg maria big
    start_to_gate
    assert_on maria "$STAGES_OF_MARIA" 1
    # Another job's run leaves alone a table that is being filled.
    on lite 'CREATE TABLE other (a int)'
    make_job other lite maria
    echo "main.other,1" >../other/objects.csv
    echo "$DB.other" >../other/objects/main.other/target_name
    echo start >../other/ctl
    assert_reads ../other/wait completed
    assert_on maria "$STAGES_OF_MARIA" 1
    kill_movers
    assert_ends failed
    lift_gate
    assert_fails "doesn't exist" on maria "$SUMS"

    wait_for answers maria "SELECT count(*) FROM information_schema.processlist WHERE db = database()" 1
    run_job completed restart
    assert_on maria "$SUMS" "$NEW"
    assert_on maria "$STAGES_OF_MARIA" 0
}

test_stop_ends_the_work_on_both_servers() {
    make_systems
    make_big maria
    from_to maria maria2 big
    start_to_gate
    echo stop >ctl
    assert_ends cancelled
    wait_for answers maria "$AT_GATE" 0
    assert_on maria2 'SHOW TABLES' ''
}

test_an_append_that_may_have_arrived_is_not_repeated() {
    make_systems
    make_big maria
    make_old lite
    from_to maria lite big
    echo append >mode
    echo 2 >retries
    start_to_gate
    kill_movers
    assert_ends failed
    lift_gate
    run_job failed restart
    assert_old lite
    run_job completed "restart $DB.big"
    assert_on lite "$SUMS" '30001|450014999'
}

test_a_connection_that_breaks_leaves_the_old_rows() {
    make_systems
    make_big pg
    make_old maria
    server_port[link]=$(free_port)
    in_background "$TESTS/mount/link.py" "${server_port[link]}" "${server_port[maria]}"
    local link=$PID
    wait_for mariadb_sql "$DB" --port="${server_port[link]}" -e '' 2>/dev/null
    add_mariadb_source "linked_$DB" "$DB" mover link
    echo "linked_$DB" >../../systems/maria/address
    from_to pg maria big
    echo replace >mode
    start_to_gate
    kill -KILL "$link"
    lift_gate
    assert_ends failed
    assert_old maria
    echo "maria_$DB" >../../systems/maria/address
    run_job completed restart
    assert_on maria "$SUMS" "$NEW"
}

test_a_table_is_read_at_one_moment_and_readers_see_the_old_rows() {
    make_systems
    make_big maria
    make_old maria2
    from_to maria maria2 big
    echo replace >mode
    shut_gate 2000
    echo start >ctl
    wait_for is_at_gate
    on maria 'DELETE FROM big WHERE id > 20000; UPDATE big SET id = id + 50000 WHERE id < 10'
    assert_old maria2
    lift_gate
    assert_ends completed
    assert_on maria2 "$SUMS" "$NEW"
}

test_tied_tables_are_read_at_one_moment() {
    make_systems
    local child='CREATE TABLE child (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES big (id))' target
    make_big maria
    on maria "$child; INSERT INTO child VALUES (1)"
    for target in pg lite; do
        on $target "$BIG; $child"
        from_to maria $target big child
        echo replace >mode
        start_to_gate
        on maria "INSERT INTO big VALUES (0, 'new'); INSERT INTO child VALUES (0)"
        lift_gate
        assert_ends completed
        assert_on $target 'SELECT id FROM child' 1
        on maria 'DELETE FROM child WHERE id = 0; DELETE FROM big WHERE id = 0'
    done
}

test_a_table_that_is_altered_before_its_turn_fails() {
    make_systems
    make_big maria
    on maria 'CREATE TABLE a (x int, y int); CREATE TABLE b (x decimal(5,2)); INSERT INTO b VALUES (1.25)'
    on maria2 'CREATE TABLE b (x decimal(5,2))'
    from_to maria maria2 big a b
    echo 1G >"$(object big)/size"
    echo 1K | tee "$(object a)/size" >"$(object b)/size"
    echo 1 >../../slots/maria2/limit
    start_to_gate
    on maria 'ALTER TABLE a ADD z int'
    on maria2 'ALTER TABLE b MODIFY x decimal(5,1)'
    lift_gate
    assert_ends failed
    assert_contains "$(<"$(object a)/error")" "source: \`$DB\`.\`a\` was altered after this run began"
    assert_contains "$(<"$(object b)/error")" "target: \`${DB}_2\`.\`b\` was altered after this run began"
    assert_on maria2 'SHOW TABLES' $'b\nbig'
}

test_a_locked_table_holds_up_only_itself() {
    make_systems
    on maria 'CREATE TABLE busy (a int); CREATE TABLE free (a int)'
    on maria2 'CREATE TABLE busy (a int)'
    local side database=$DB
    for side in source target; do
        from_to maria maria2 busy free
        hold_maria "LOCK TABLES $database.busy WRITE"
        echo start >ctl
        wait_for reads "$(object free)/state" completed
        wait_for status_has "a lock on \`$database\`.\`busy\` on the $side"
        release_maria
        assert_ends completed
        database=${DB}_2
    done
}

test_now_is_one_moment_in_the_servers_own_zone() {
    make_systems
    on maria "CREATE TABLE t (id int PRIMARY KEY, seen datetime); INSERT INTO t SELECT n, now() FROM $(series maria 3000);
        CREATE VIEW v AS SELECT now(6) AS moment; CREATE VIEW w AS SELECT now(6) AS moment"
    from_to maria lite t v w
    echo 'seen <= now()' >"$(object t)/where"
    echo view | tee "$(object v)/type" >"$(object w)/type"
    run_job completed
    assert_on lite 'SELECT count(*) FROM t' 3000
    assert_on lite 'SELECT count(*) FROM v JOIN w USING (moment)' 1
}

test_what_a_user_may_not_see_is_not_passed_over() {
    make_systems
    on maria "CREATE TABLE t (a int, hidden int); INSERT INTO t VALUES (1, 2);
        CREATE USER $DB@'127.0.0.1' IDENTIFIED BY '$password'; GRANT SELECT (a) ON t TO $DB@'127.0.0.1'"
    add_mariadb_source "limited_$DB" "$DB" "$DB"
    echo "limited_$DB" >../../systems/maria/address
    from_to maria lite t
    assert_failure t denied

    on lite 'CREATE TABLE hooked (a int); INSERT INTO hooked VALUES (1)'
    on maria "CREATE TABLE hooked (a int); CREATE TRIGGER hook BEFORE INSERT ON hooked FOR EACH ROW SET NEW.a = 2;
        GRANT SELECT, INSERT, DELETE ON hooked TO $DB@'127.0.0.1'"
    from_to lite maria hooked
    assert_failure hooked trigger
}

grant() { on maria "GRANT $1 TO $DB@'127.0.0.1' IDENTIFIED BY '$password'"; }

# The job replaces tables of maria with those of lite, as a user with rights on that database only.
make_owner() {
    make_systems
    grant "SELECT, INSERT, UPDATE, DELETE, CREATE TEMPORARY TABLES, LOCK TABLES ON $DB.*"
    add_mariadb_source "owner_$DB" "$DB" "$DB"
    echo "owner_$DB" >../../systems/maria/address
    echo replace >mode
}

test_a_key_from_a_table_that_the_user_may_not_see_is_not_broken() {
    make_owner
    local parent='CREATE TABLE parent (id int PRIMARY KEY, note text)' rule
    on lite "$parent; INSERT INTO parent VALUES (2, 'new')"
    on maria "$parent; INSERT INTO parent VALUES (1, 'old'); CREATE TABLE seen (id int REFERENCES parent (id))"
    from_to lite maria parent
    for rule in RESTRICT CASCADE 'SET NULL'; do
        on maria2 "CREATE OR REPLACE TABLE secret (id int REFERENCES $DB.parent (id) ON DELETE $rule); INSERT INTO secret VALUES (1)"
        assert_failure parent 'a table that the user may not see' 'REFERENCES ON *.*'
        assert_on maria2 "SELECT * FROM $DB.parent JOIN secret USING (id)" '1|old'
    done
    assert_fails '' put ctl check
    assert_contains "$(<findings)" 'a table that the user may not see'

    echo merge >mode
    run_job completed
    on maria 'ALTER TABLE parent ADD INDEX (note(5))'
    assert_failure parent 'a table that the user may not see'

    echo replace >mode
    grant 'REFERENCES ON *.*'
    assert_failure parent denied secret
    on maria "REVOKE REFERENCES ON *.* FROM $DB@'127.0.0.1'"
    grant "SELECT ON ${DB}_2.secret"
    assert_failure parent 'would be broken' secret
    on lite "INSERT INTO parent VALUES (1, 'new')"
    run_job completed

    on maria "REVOKE LOCK TABLES ON $DB.* FROM $DB@'127.0.0.1'"
    assert_failure parent 'takes the right LOCK TABLES'
    grant 'REFERENCES ON *.*'
    run_job completed
}

# Seeded webs of keys, with circles, and with several keys and rules between two tables.
test_keys_that_the_user_sees_are_not_taken_for_hidden_ones() {
    make_owner
    local rules=('' 'ON DELETE CASCADE' 'ON UPDATE SET NULL') tables=(t{0..11}) table column
    RANDOM=11
    for table in "${tables[@]}"; do
        echo "CREATE TABLE $table (id int PRIMARY KEY, a int, b int, c int);"
    done | tee "$WORK/tables.sql" | on maria
    on lite <"$WORK/tables.sql"
    for table in {0..11}; do
        for column in a b c; do
            echo "ALTER TABLE t$table ADD CONSTRAINT k${RANDOM}_$table$column FOREIGN KEY ($column)
                REFERENCES t$((table / 4 * 4 + RANDOM % 4)) (id) ${rules[RANDOM % 3]};"
        done
    done >"$WORK/keys.sql"
    on maria <"$WORK/keys.sql"
    from_to lite maria "${tables[@]}"
    run_job completed
    on maria2 "CREATE TABLE secret (id int REFERENCES $DB.t5 (id))"
    assert_fails '' put ctl check
    assert_contains "$(<findings)" "foreign key to \`$DB\`.\`t5\`"
}

test_a_default_of_now_is_in_the_servers_own_zone() {
    make_systems
    on lite 'CREATE TABLE plain (id int); INSERT INTO plain VALUES (1)'
    on maria2 "CREATE TABLE zoned (at timestamp); SET time_zone = '+00:00'; INSERT INTO zoned VALUES ('2026-10-25 01:30:00')"
    on maria 'CREATE TABLE plain (id int, loaded datetime DEFAULT now()); CREATE TABLE zoned (at timestamp, loaded datetime DEFAULT now())'
    from_to lite maria plain
    run_job completed
    assert_on maria 'SELECT abs(timestampdiff(minute, loaded, now())) < 30 FROM plain' 1
    from_to maria2 maria zoned
    assert_failure zoned 'would get the time in UTC'
    on maria 'ALTER TABLE zoned MODIFY loaded timestamp DEFAULT now()'
    run_job completed
    assert_on maria 'SELECT unix_timestamp(at) FROM zoned' 1792891800

    on pgodbc "ALTER DATABASE $DB SET TimeZone = 'Asia/Tokyo'; CREATE TABLE zoned (at timestamptz, loaded timestamp DEFAULT now())"
    from_to maria2 pgodbc zoned
    run_job completed
    assert_on pgodbc "SELECT extract(epoch FROM at)::int, localtimestamp - loaded < '30 min' FROM zoned" '1792891800|t'
}

# The driver holds whole results. The peak is that of a mover that waits at the last row.
test_memory_does_not_grow_with_the_table() {
    make_systems
    on maria "CREATE TABLE big (id int PRIMARY KEY, body longtext);
        INSERT INTO big SELECT n * 100, repeat('x', if(n < 150, 10, 600000)) FROM $(series maria 290)"
    from_to maria pg big
    start_to_gate
    local mover
    for mover in $(movers); do
        has_sanitizer || (($(awk '/VmHWM/ { print $2 }' "/proc/$mover/status") < 64 * 1024)) ||
            fail "$(grep Vm "/proc/$mover/status")"
    done
    lift_gate
    assert_ends completed
    assert_on pg 'SELECT count(*), sum(length(body)) FROM big' '290|84601490'
}

run_odbc_tests "$@"
