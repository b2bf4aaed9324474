#!/bin/bash
# The PostgreSQL mover: the mode sync.
# shellcheck disable=SC2119 source=tests/mount/postgres-lib.sh
. "$(dirname "$0")/postgres-lib.sh"

# make_synced [SQL]: `big`, or what the SQL makes, after its first night.
make_synced() {
    make_pair
    if (($#)); then on_source "$1"; else make_big; fi
    echo sync >mode
    copy_all
}

# night [TABLE ROWS]: it must leave both sides equal, and write so many rows. $said is its log.
night() {
    run_job completed
    said=$(log_of_run)
    assert_same_rows
    (($# == 0)) || assert_written "public.$1" "$2"
}

test_only_what_differs_is_written() {
    make_synced
    night big 0
    assert_lacks "$said" 'row by row'
    on_source "UPDATE big SET body = 'new' WHERE id <= 3; UPDATE big SET body = body WHERE id = 4"
    night big 3
    on_source "DELETE FROM big WHERE id IN (5, 6); INSERT INTO big VALUES (0, NULL), (-1, '')"
    night big 4
    assert_lacks "$said" 'row by row'
    on_source 'DELETE FROM big WHERE id = 7'
    night big 1
    night big 0
    assert_tidy
}

test_changes_on_the_target_are_undone() {
    make_synced
    on_target "UPDATE big SET body = 'mine' WHERE id = 1; DELETE FROM big WHERE id = 2; INSERT INTO big VALUES (0, '')"
    night big 3
    on_source 'DELETE FROM big WHERE id = 3'
    on_target 'DELETE FROM big WHERE id = 4'
    night big 2
}

test_without_a_memory_rows_are_compared() {
    make_pair
    make_big
    run_job completed
    echo sync >mode
    on_source "UPDATE big SET body = NULL WHERE id = 1; DELETE FROM big WHERE id = 2"
    night big 2
    assert_contains "$said" 'is compared row by row, as no earlier sync is remembered'
    echo checksum >verify
    on_target "UPDATE big SET body = '' WHERE id = 1"
    night big 1
    night big 0
}

test_much_change_replaces_the_table() {
    make_synced
    on_source "UPDATE big SET body = 'new'"
    night big 20000
    assert_contains "$said" 'is replaced, as much of it has changed'
    night big 0
    assert_lacks "$said" 'row by row'
}

test_a_table_without_a_key_is_skipped_or_replaced() {
    make_synced "CREATE TABLE notes (note text); INSERT INTO notes VALUES ('a'), ('a'), ('b')"
    night notes 0
    on_source "UPDATE notes SET note = CASE note WHEN 'b' THEN 'a' ELSE 'b' END"
    hold target 'TABLE notes'
    night notes 6
    assert_contains "$said" 'has no key'
    on_source 'UPDATE notes SET note = note'
    night notes 0
    on_source "INSERT INTO notes SELECT 'c' FROM generate_series(1, 10000)"
    night notes 10003
    assert_contains "$said" 'is replaced'
    night notes 0
}

test_a_published_table_without_a_replica_identity_is_replaced() {
    make_synced 'CREATE TABLE t (id int NOT NULL UNIQUE); INSERT INTO t VALUES (1), (2), (3)'
    on_target 'SET client_min_messages = error; CREATE PUBLICATION everything FOR ALL TABLES'
    on_source 'DELETE FROM t WHERE id = 1'
    night t 2
    assert_contains "$said" 'has no replica identity'
    on_target 'ALTER TABLE t REPLICA IDENTITY FULL'
    on_source 'DELETE FROM t WHERE id = 2'
    night t 1
    assert_lacks "$said" 'is replaced'
}

test_much_change_in_a_small_table_leaves_those_tied_to_it_unlocked() {
    make_synced 'CREATE TABLE kinds (id int PRIMARY KEY, n int); INSERT INTO kinds SELECT generate_series(1, 1000), 0;
        CREATE TABLE things (id int PRIMARY KEY, kind int REFERENCES kinds);
        INSERT INTO things SELECT generate_series(1, 9000), 1'
    local key="SELECT oid FROM pg_constraint WHERE contype = 'f'" before
    before=$(on_target "$key")
    on_source 'UPDATE kinds SET n = (id > 100)::int'
    night kinds 900
    assert_contains "$said" 'public.kinds is patched after all'
    assert_target "$key" "$before"
    night kinds 0
    assert_tidy
}

test_a_transaction_that_spans_a_night_is_not_missed() {
    make_synced
    local side
    for side in source target; do
        mkfifo "$WORK/$side"
        server_sql "$side" "$DB" <"$WORK/$side" &
        exec 7>"$WORK/$side"
        # On the target, a write to the table itself would make the night wait.
        echo 'BEGIN; SELECT txid_current();' >&7
        [[ $side == target ]] || echo "SAVEPOINT s; UPDATE big SET body = 's' WHERE id = 1; RELEASE s;" >&7
        echo 'SELECT pg_advisory_lock(1);' >&7
        wait_for "${side}_gives" "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'" 1
        on_source "UPDATE big SET body = '$side' WHERE id = 2"
        night big 1
        echo "UPDATE big SET body = '$side' WHERE id = 3; COMMIT;" >&7
        exec 7>&-
        wait $!
        night
    done
}

test_changes_that_write_no_row_are_found() {
    make_synced "CREATE TYPE mood AS ENUM ('up', 'down');
        CREATE TABLE days (id int PRIMARY KEY, mood mood, n int) PARTITION BY RANGE (id);
        CREATE TABLE early PARTITION OF days FOR VALUES FROM (0) TO (10);
        CREATE TABLE late PARTITION OF days FOR VALUES FROM (10) TO (20);
        CREATE TABLE other (LIKE days); INSERT INTO other VALUES (11, 'up', 7);
        INSERT INTO days VALUES (1, 'up', 1), (2, 'down', 2), (11, 'up', 3)"
    on_source 'ALTER TABLE days DETACH PARTITION late; ALTER TABLE late RENAME TO was;
        ALTER TABLE other RENAME TO late; ALTER TABLE was RENAME TO other;
        ALTER TABLE days ATTACH PARTITION late FOR VALUES FROM (10) TO (20)'
    night days 1
    assert_lacks "$said" 'public.days: is compared'
    on_source "DROP TABLE early; CREATE TABLE early PARTITION OF days FOR VALUES FROM (0) TO (10);
        INSERT INTO days VALUES (1, 'up', 1), (2, 'down', 2)"
    night days 0
    on_target "CREATE TABLE spare (LIKE days); INSERT INTO spare VALUES (11, 'down', 0)"
    on_source "UPDATE days SET n = 9 WHERE id = 1"
    run_job completed
    on_target 'ALTER TABLE days DETACH PARTITION late; DROP TABLE late; ALTER TABLE spare RENAME TO late;
        ALTER TABLE days ATTACH PARTITION late FOR VALUES FROM (10) TO (20)'
    night days 1
    local side
    for side in source target; do
        "on_$side" "ALTER TYPE mood RENAME VALUE 'up' TO 'x'; ALTER TYPE mood RENAME VALUE 'down' TO 'up';
            ALTER TYPE mood RENAME VALUE 'x' TO 'down'"
        night days 3
        "on_$side" "ALTER TABLE days DROP n, ADD n int DEFAULT ${#side} + $RANDOM + 10"
        night days 3
        assert_contains "$said" 'its columns, key or types changed'
    done
}

test_a_new_key_does_not_vouch_for_rows_that_once_shared_it() {
    make_synced "CREATE TABLE t (id int NOT NULL, name text); INSERT INTO t VALUES (1, 'a'), (1, 'b')"
    on_source "DELETE FROM t WHERE name = 'a'; CREATE UNIQUE INDEX ON t (id)"
    on_target "DELETE FROM t WHERE name = 'b'; CREATE UNIQUE INDEX ON t (id)"
    night t 1
}

test_another_access_method_is_compared() {
    make_pair
    on_source 'CREATE ACCESS METHOD pile TYPE TABLE HANDLER heap_tableam_handler;
        CREATE TABLE t (id int PRIMARY KEY) USING pile; INSERT INTO t VALUES (1)'
    on_target 'CREATE TABLE t (id int PRIMARY KEY)'
    echo sync >mode
    copy_all
    night t 0
    assert_contains "$said" 'another access method'
}

test_long_lists_of_differences_are_patched_by_any_key() {
    make_pair
    on_source "CREATE TABLE t (code text PRIMARY KEY, n int) PARTITION BY HASH (code);
        CREATE TABLE even PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE odd PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        INSERT INTO t SELECT n, n FROM generate_series(1, 170000) n"
    echo sync >mode
    copy_all
    on_source 'DELETE FROM t WHERE n % 10 = 0'
    on_target 'DELETE FROM t WHERE n % 10 = 1'
    night t 34000
    assert_lacks "$said" 'sent whole'
}

# The source's statistics come a moment after its transactions.
await_deletions() { wait_for source_gives "SELECT pg_stat_get_tuples_deleted('$1'::regclass)" "$2"; }

test_a_large_table_that_has_lost_rows_is_sampled_and_not_counted() {
    make_synced 'CREATE TABLE t (id int8 PRIMARY KEY, n int);
        INSERT INTO t SELECT generate_series(-150000, 149999), 0'
    on_target "ALTER DATABASE $DB SET log_statement = 'all'"
    on_source 'DELETE FROM t WHERE id % 1000 = 0; UPDATE t SET n = 1 WHERE id % 1000 = -1;
        INSERT INTO t VALUES (-9223372036854775808), (9223372036854775807)'
    on_target 'DELETE FROM t WHERE id = 1; UPDATE t SET n = 2 WHERE id IN (0, 2); INSERT INTO t VALUES (150000)'
    await_deletions t 300
    night t 455
    assert_contains "$(<"$servers/target.log")" TABLESAMPLE
    on_source 'DELETE FROM t WHERE id = 1'
    on_target 'TRUNCATE t'
    await_deletions t 301
    night t 299701
    assert_contains "$said" 'is replaced'
    on_source 'DELETE FROM t WHERE id = 2; UPDATE t SET n = 3 WHERE id > 0'
    await_deletions t 302
    night t 299700
    assert_contains "$said" 'is replaced'
}

test_more_keys_than_fit_into_memory_are_matched() {
    make_synced 'CREATE TABLE t (id int8 PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 900000) * 1000'
    on_source 'DELETE FROM t WHERE id % 1000000 = 0; INSERT INTO t VALUES (1)'
    on_target 'DELETE FROM t WHERE id % 1000000 = 1000'
    night t 1801
    assert_lacks "$said" 'sent whole'
}

test_keys_for_which_there_is_no_scratch_file_cost_only_time() {
    make_synced 'CREATE TABLE t (id int8 PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 90000) * 1000'
    local mover
    mover=$(dirname "$DMFS")/../engine/movers/postgres
    make_mover cramped <<<"TMPDIR=\$WORK/missing exec '$mover'"
    cp "$mover.json" "$MOVERS/cramped.json"
    echo cramped >mover
    on_source 'DELETE FROM t WHERE id = 1000'
    night t 1
    assert_contains "$said" 'sent whole'
}

test_a_source_without_the_key_may_not_repeat_or_lack_one() {
    make_pair
    on_source 'CREATE TABLE t AS SELECT generate_series(1, 9) AS id'
    on_target 'CREATE TABLE t (id int PRIMARY KEY)'
    echo sync >mode
    copy_all
    on_source 'UPDATE t SET id = 10 WHERE id = 1'
    night t 2
    on_source 'UPDATE t SET id = 2 WHERE id = 3'
    run_job failed
    assert_error public.t 'the same key twice'
    on_source 'UPDATE t SET id = NULL WHERE id = 2'
    run_job failed
    assert_error public.t 'a NULL in the key'
    assert_target 'SELECT sum(id) FROM t' 54
}

test_a_few_rows_arrive_as_they_are_whatever_their_text_and_length() {
    make_pair
    on_source 'CREATE TABLE t (id int PRIMARY KEY, gone int, words text[], body text, raw bytea, code text);
        ALTER TABLE t DROP gone; INSERT INTO t (id) SELECT generate_series(1, 9)'
    on_target 'CREATE TABLE t (id int PRIMARY KEY, words text[], body text, raw bytea, code text)'
    echo sync >mode
    copy_all
    on_source "UPDATE t SET words = ARRAY['a\"b', NULL, 'NULL', ''], body = E'it''s \\\\ (%s),\\n\"', raw = '\\x005c27',
        code = '' WHERE id = 1"
    night t 1
    on_source "UPDATE t SET body = repeat('é', 50000) WHERE id < 3"
    night t 2
    on_target 'ALTER TABLE t DROP words; ALTER TABLE t ADD words text[]'
    on_source 'UPDATE t SET body = NULL'
    run_job completed
    assert_target 'SELECT words[1], code = $$$$ FROM t WHERE id = 1' 'a"b|t'
}

# A chain in which each table refers to the one with the next number, so not in the order of names.
make_synced_chain() {
    make_pair
    server_sql source "$DB" <<'SQL'
SELECT format('CREATE TABLE t%s (id int PRIMARY KEY, name text UNIQUE, up int %s);
    INSERT INTO t%1$s SELECT n, n, n FROM generate_series(1, 5) n', n, 'REFERENCES t' || nullif(n + 1, 35))
FROM generate_series(34, 10, -1) n \gexec
SQL
    echo sync >mode
    copy_all
}

# on_chain SQL FIRST STEP LAST
on_chain() { on_source "$(for n in $(seq "${@:2}"); do echo "${1//TABLE/t$n};"; done)"; }

test_many_tied_tables_are_written_in_the_order_of_their_keys() {
    make_synced_chain
    on_chain 'DELETE FROM TABLE WHERE id = 1' 10 1 34
    on_chain 'INSERT INTO TABLE VALUES (6, 6, 6)' 34 -1 10
    local refusals
    refusals=$(grep -c violates "$servers/target.log" || true)
    hold target 'SELECT FROM t10, t34'
    night t20 2
    assert_equal "$(grep -c violates "$servers/target.log" || true)" "$refusals"
    night t20 0
    assert_lacks "$said" 'row by row'
}

test_many_tied_tables_that_allow_no_order_are_written_at_once() {
    make_synced_chain
    on_chain 'DELETE FROM TABLE WHERE id = 1' 10 1 34
    on_chain 'INSERT INTO TABLE VALUES (6, 1, 6)' 34 -1 10
    hold target 'SELECT FROM t10, t34'
    night t20 2
    assert_lacks "$said" 'inserted again'
    night t20 0
}

test_many_tied_tables_cascade_no_more_than_a_few_would() {
    make_synced_chain
    local keys="ALTER TABLE t10 ADD top text REFERENCES t34 (name) ON UPDATE CASCADE; UPDATE t10 SET top = id"
    on_source "$keys"
    on_target "$keys"
    night
    on_chain 'UPDATE TABLE SET name = -id WHERE id = 1' 10 1 34
    hold target 'SELECT FROM t10, t34'
    night t10 1
    assert_lacks "$said" 'inserted again'
}

test_a_table_without_a_key_keeps_its_new_rows_among_many_that_refer_to_it() {
    make_synced_chain
    local keys='CREATE TABLE codes (code int UNIQUE); ALTER TABLE t10 ADD code int REFERENCES codes (code)'
    on_source "$keys"
    on_target "$keys"
    copy_all
    on_source 'INSERT INTO codes VALUES (1)'
    on_chain 'UPDATE TABLE SET name = -id' 10 1 34
    night codes 1
}

test_a_nan_keeps_its_sign() {
    make_synced 'CREATE TABLE t (id int PRIMARY KEY, x float8); INSERT INTO t VALUES (1, 0), (2, 0)'
    on_source "UPDATE t SET x = CASE id WHEN 1 THEN 'NaN' ELSE -'NaN'::float8 END"
    night t 2
    local bits='SELECT float8send(x) FROM t ORDER BY id'
    assert_target "$bits" "$(on_source "$bits")"
}

test_one_of_many_tied_tables_that_is_truncated_meanwhile_is_named() {
    make_synced_chain
    on_chain 'UPDATE TABLE SET name = -id' 10 1 34
    hold target 'LOCK t20 IN SHARE MODE'
    echo start >ctl
    wait_for status_has 'a lock on public.t20 on the target'
    on_source 'TRUNCATE t10'
    release target
    assert_ends failed
    assert_error public.t30 'tied to public.t10: source: public.t10 was changed after this run took its snapshot'
    assert_target 'SELECT min(name) FROM t10' 1
}

test_a_small_table_that_is_locked_is_left_to_its_task() {
    make_synced 'CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY)'
    on_source 'INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)'
    hold target 'LOCK a'
    echo start >ctl
    wait_for status_has 'a lock on public.a on the target'
    release target
    assert_ends completed
    assert_same_rows
}

test_check_names_the_rights_that_sync_needs() {
    make_synced
    on_target "CREATE ROLE $DB LOGIN PASSWORD '$password'; GRANT SELECT, INSERT, TRUNCATE ON big TO $DB;
        REVOKE TEMPORARY ON DATABASE $DB FROM PUBLIC"
    echo "$DB" >"$MNT/systems/dr/user"
    assert_fails '' put ctl check
    assert_contains "$(<findings)" 'needs UPDATE on'
    assert_contains "$(<findings)" 'needs TEMPORARY on'
    on_target "GRANT UPDATE, DELETE ON big TO $DB; GRANT TEMPORARY ON DATABASE $DB TO $DB"
    echo check >ctl
    on_source "DELETE FROM big WHERE id = 1; UPDATE big SET body = '' WHERE id = 2"
    night big 2
}

test_a_where_that_moves_takes_rows_in_and_out() {
    make_synced 'CREATE TABLE big (id int PRIMARY KEY); INSERT INTO big SELECT generate_series(1, 9)'
    on_source 'CREATE TABLE mark AS SELECT 2 AS first'
    echo 'id - (TABLE mark) IN (0, 1) -- two' >objects/public.big/where
    run_job completed
    on_source 'UPDATE mark SET first = 3'
    run_job completed
    assert_target 'SELECT array_agg(id ORDER BY id) FROM big' '{3,4}'
    assert_written public.big 2
}

test_a_view_is_compared_and_may_not_repeat_a_key() {
    make_pair
    on_source "CREATE TABLE t AS SELECT n AS id, 'a' AS name FROM generate_series(1, 5) n; CREATE VIEW v AS TABLE t"
    on_target 'CREATE TABLE v (id int8 PRIMARY KEY, name varchar)'
    mkdir objects/public.v
    echo view >objects/public.v/type
    echo sync >mode
    run_job completed
    on_source "UPDATE t SET name = 'b' WHERE id = 1"
    run_job completed
    assert_written public.v 1
    on_source 'UPDATE t SET id = 1 WHERE id = 2'
    run_job failed
    assert_error public.v 'the same key twice'
    assert_target 'SELECT count(*) FROM v' 5
}

test_keys_of_any_type_and_collation_match() {
    make_pair
    local columns='n numeric, doc json, weight float8, PRIMARY KEY (name, n)'
    on_source "CREATE TABLE t (name text COLLATE \"C\", $columns);
        INSERT INTO t VALUES ('a', 1.0, '{}', 0), ('B', 1, '{}', 0), ('c', 1, '{}', 0), ('D', 1, '{}', 0)"
    on_target "CREATE TABLE t (name text COLLATE \"POSIX\", $columns)"
    echo sync >mode
    copy_all
    on_source "UPDATE t SET n = 1.00 WHERE name = 'a'; UPDATE t SET doc = '{ }' WHERE name = 'B';
        UPDATE t SET weight = '-0' WHERE name = 'c'; DELETE FROM t WHERE name = 'D'"
    night t 4
}

test_identities_generated_columns_and_unique_values_follow() {
    make_synced 'CREATE TABLE t (code text PRIMARY KEY, n int GENERATED ALWAYS AS IDENTITY, rank int UNIQUE,
            twice int GENERATED ALWAYS AS (2 * rank) STORED);
        INSERT INTO t (code, rank) SELECT n, n FROM generate_series(1, 5) n'
    hold target 'TABLE t'
    on_source 'UPDATE t SET rank = -rank; UPDATE t SET rank = 6 + rank'
    night t 4
    on_source "UPDATE t SET n = DEFAULT WHERE code = '1'"
    night t 1
    on_source "SELECT setval('t_n_seq', 50)" >/dev/null
    night t 0
    assert_target "SELECT nextval('t_n_seq')" 51
}

test_columns_of_the_target_alone_get_their_defaults() {
    make_synced 'CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)'
    on_target "ALTER TABLE t ADD note text; ALTER TABLE t ALTER note SET DEFAULT 'new'"
    run_job completed
    on_target "UPDATE t SET note = 'mine' WHERE id = 1"
    run_job completed
    assert_target 'SELECT DISTINCT note FROM t' new
    assert_written public.t 1
}

make_synced_shop() {
    make_pair
    load_fixture shop
    on_source 'ALTER TABLE lines ADD id serial PRIMARY KEY'
    prepare_target
    echo sync >mode
    copy_all
}

test_tied_tables_change_together_beside_a_reader() {
    make_synced_shop
    on_target "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''fired''; END';
        CREATE TRIGGER guard BEFORE UPDATE OR DELETE ON orders FOR EACH ROW EXECUTE FUNCTION refuse()"
    hold target 'SELECT FROM customers, orders, lines, staff LIMIT 1'
    on_source "UPDATE customers SET last_order = NULL WHERE last_order IN (SELECT id FROM orders WHERE customer = 7);
        DELETE FROM lines USING orders o WHERE o.id = order_id AND customer = 7; DELETE FROM customers WHERE id = 7;
        INSERT INTO customers (name) VALUES ('new'); INSERT INTO orders (customer) VALUES (101);
        UPDATE customers SET last_order = 1001 WHERE id = 101; DELETE FROM staff WHERE id < 3"
    night orders 11
    release target
    on_source "UPDATE lines SET item = 'all'; UPDATE customers SET name = 'one' WHERE id = 1"
    night customers 1
    assert_contains "$said" 'is replaced'
    assert_lacks "$said" 'after all'
    night lines 0
    assert_tidy
}

test_a_table_that_is_replaced_beside_patched_ones_gets_new_indexes() {
    make_synced "CREATE TABLE a (id int PRIMARY KEY, n int); CREATE TABLE b (id int PRIMARY KEY REFERENCES a, n int);
        CREATE TABLE c (id int PRIMARY KEY, b int REFERENCES b, n int); INSERT INTO a VALUES (1); INSERT INTO b VALUES (1);
        INSERT INTO c SELECT generate_series(1, 20000), 1"
    local index="SELECT 'c_pkey'::regclass::oid" before
    before=$(on_target "$index")
    on_source 'UPDATE a SET n = 1; UPDATE b SET n = 1; UPDATE c SET n = 1'
    night c 20000
    [[ $(on_target "$index") != "$before" ]] || fail 'its index was filled row by row'
}

test_nothing_cascades_to_a_table_outside_the_job() {
    make_synced
    on_target 'CREATE TABLE uses (big int REFERENCES big ON DELETE CASCADE); INSERT INTO uses VALUES (1)'
    on_source 'DELETE FROM big WHERE id <= 2'
    run_job failed
    assert_error public.big 'violates foreign key constraint'
    assert_target 'SELECT count(*) FROM big, uses' 20000
}

test_a_writer_on_the_target_is_waited_for() {
    make_synced
    on_source 'DELETE FROM big WHERE id = 1'
    hold target "UPDATE big SET body = 'mine' WHERE id = 2"
    echo start >ctl
    wait_for status_has 'a lock on public.big on the target'
    on_target "UPDATE big SET body = 'mine' WHERE id = 3"
    release target
    assert_ends completed
    assert_same_rows
}

test_a_standby_and_a_plain_role_will_do() {
    make_pair
    make_big
    on_source "CREATE ROLE $DB LOGIN PASSWORD '$password'; GRANT SELECT ON big TO $DB"
    start_standby standby source
    point prod standby
    echo "$DB" >"$MNT/systems/prod/user"
    echo sync >mode
    run_job completed
    on_source "UPDATE big SET body = 'new' WHERE id = 1; DELETE FROM big WHERE id = 2"
    wait_for gives standby 'SELECT count(*) FROM big' 19999
    night big 2
    assert_lacks "$said" 'row by row'
}

test_several_agents_keep_patch_and_replace() {
    make_synced
    add_agents one two
    echo 4 >data_streams
    night big 0
    on_source 'DELETE FROM big WHERE id = 1'
    night big 1
    on_source "UPDATE big SET body = 'new'"
    night big 19999
    night big 0
    assert_tidy
}

test_every_shape_of_table_is_synced() {
    make_pair
    load_fixture shapes
    echo sync >mode
    copy_all
    night
    echo checksum >verify
    night
    assert_lacks "$said" 'is replaced'
}

# Time that is said to be waiting is left out of history and forecasts.
test_to_gather_a_lone_tables_patch_counts_as_work() {
    make_pair
    make_big
    local mover
    mover=$(dirname "$DMFS")/../engine/movers/postgres
    make_mover overheard <<<"'$mover' | tee -a \"\$WORK/said\""
    cp "$mover.json" "$MOVERS/overheard.json"
    echo overheard >mover
    echo sync >mode
    run_job completed
    on_source 'DELETE FROM big WHERE id = 7'
    run_job completed
    assert_written public.big 1
    assert_lacks "$(<"$WORK/said")" 'waiting the rows'
}

run_postgres_tests "$@"
