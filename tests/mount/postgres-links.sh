#!/bin/bash
# The PostgreSQL mover: connections that break, and servers that freeze.
# shellcheck disable=SC2119 source=tests/mount/postgres-lib.sh
. "$(dirname "$0")/postgres-lib.sh"

NEED_SEVERAL_STREAMS=(
    test_a_failure_does_not_wait_for_a_source_that_takes_no_connections
    test_a_new_table_is_counted_if_a_session_was_lost
    test_a_new_table_of_long_rows_appears_whole_or_not_at_all
)

# end_target_sessions CONDITION
end_target_sessions() {
    on_target "${SESSIONS/count(\*)/pg_terminate_backend(pid)} AND $1" >/dev/null
}

test_an_append_whose_commit_is_in_doubt_is_not_retried() {
    make_pair
    make_big
    on_target 'CREATE TABLE big (id int UNIQUE DEFERRABLE INITIALLY DEFERRED, body text)'
    hold target 'INSERT INTO big VALUES (1)'
    echo append >mode
    echo 3 >retries
    echo start >ctl
    wait_for target_gives "$SESSIONS AND query = 'COMMIT' AND wait_event = 'transactionid'" 1
    end_target_sessions "query = 'COMMIT'"
    assert_ends failed
    assert_error public.big 'broke during COMMIT'
    assert_error public.big 'it may have appended rows'
    assert_lacks "$(<log)" 'tried again'
}

test_an_append_that_broke_before_its_commit_is_retried() {
    make_pair
    make_big
    on_target 'CREATE TABLE big (id int, body text)'
    echo append >mode
    echo 1 >retries
    close_gate
    echo start >ctl
    await_gate
    end_target_sessions true
    open_gate
    assert_ends completed
    assert_contains "$(<log)" 'will be tried again'
    assert_same_rows
}

# A crash ends the session of a stream that is done, and can lose commits that were not synced.
test_a_new_table_is_counted_if_a_session_was_lost() {
    make_pair
    make_big
    echo 2 >data_streams
    close_gate
    echo start >ctl
    await_gate
    wait_for target_gives "$SESSIONS AND state = 'idle' AND query = 'COMMIT'" 1
    on_target "DELETE FROM $(first_stage)"
    end_target_sessions "query = 'COMMIT'"
    wait_for target_gives "$SESSIONS AND query = 'COMMIT'" 0
    open_gate
    assert_ends failed
    assert_error public.big 'but the source gave 20000'
    assert_target "SELECT to_regclass('big')" ''
}

# A request to cancel needs an answer from the server's first process.
test_a_failure_does_not_wait_for_a_source_that_takes_no_connections() {
    make_pair
    make_big
    echo 2 >data_streams
    close_gate false
    echo start >ctl
    await_gate 2
    local backend
    backend=$(on_source "SELECT min(pid) FROM pg_stat_activity WHERE wait_event = 'advisory'")
    kill -STOP "${server_pid[source]}"
    at_end "kill -CONT ${server_pid[source]}"
    kill -TERM "$backend"
    assert_ends failed
    assert_target "$STAGES" 0
}

# Each stream takes several statements, and commits between them.
test_a_new_table_of_long_rows_appears_whole_or_not_at_all() {
    make_pair
    on_source "CREATE TABLE big (id int PRIMARY KEY, body text, filler char(500) DEFAULT '');
        INSERT INTO big SELECT n, repeat(md5(n::text), CASE WHEN n % 1000 = 0 THEN 100000 ELSE 3 END)
        FROM generate_series(1, 20000) n"
    mkdir objects/public.big
    echo 2 >data_streams
    close_gate 'id % 9000 <> 0'
    echo start >ctl
    await_gate 2
    wait_for target_gives "SELECT sum(pg_relation_size(oid)) > 4e6 FROM pg_class WHERE relname ~ '^dmfs_stage'" t
    echo stop >ctl
    assert_ends cancelled
    assert_tidy
    assert_target "SELECT to_regclass('big')" ''
    open_gate
    run_job completed restart
    assert_same_rows
}

run_postgres_tests "$@"
