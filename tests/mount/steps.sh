#!/bin/bash
# Movers that stay alive and take requests, as in dmfs-mover(7).
# shellcheck source=tests/mount/running-lib.sh
source "$(dirname "$0")/running-lib.sh"

# serving_job COUNT STEPS <BODY: the body runs for each request, with $step, $object and $request.
# Unless it continues, the answer is done.
serving_job() {
    job_with_mover "$1" "{\"steps\": [$2]}" <<END
gate() { "\$WORK/movers/gate" "\$1" dr </dev/null; }
while read -r request; do
    echo "\$request" >>"\$WORK/requests"
    echo \$\$ >>"\$WORK/pids"
    [[ \$request =~ \"step\":\ \"([a-z]*) ]] && step=\${BASH_REMATCH[1]}
    [[ \$request =~ \"object\":\ \"([^\"]*) ]] && object=\${BASH_REMATCH[1]}
    $(cat)
    echo done
done
END
}

# requests FILTER: one line, for all requests so far.
requests() { jq -r "$1" "$WORK/requests" | paste -sd ' '; }
states() { cat objects/*/state | paste -sd ' '; }

test_one_process_serves_many_tasks_and_ends_with_the_run() {
    serving_job 4 '' <<<''
    echo 1 >../../slots/dr/limit
    echo start >ctl
    assert_ends j completed
    assert_equal "$(requests '.step + ":" + .task.table')" 'copy:t1 copy:t2 copy:t3 copy:t4'
    assert_equal "$(sort -u "$WORK/pids" | wc -l)" 1
    wait_for is_gone "$(head -n 1 "$WORK/pids")"
}

test_a_failure_stays_with_its_own_task() {
    serving_job 7 '' <<'END'
case $object in
d.t1) echo 'failed no such table' && read -r && exit 1 ;;
d.t2) gate left-behind & until [[ -s $WORK/started ]]; do :; done; echo failed; continue ;;
d.t3) gate after ;;
d.t4) exit 0 ;;
d.t5) echo 'done {' && continue ;;
d.t6) echo deferred && continue ;;
esac
END
    echo 1 >../../slots/dr/limit
    echo start >ctl
    finish after
    assert_ends j failed
    assert_equal "$(states)" 'failed failed completed failed failed failed completed'
    assert_equal "$(most_at_once dr)" 1
    assert_reads objects/d.t1/error 'no such table'
    assert_reads objects/d.t2/error 'the mover gave no reason'
    assert_reads objects/d.t4/error 'the mover exited without an answer'
    assert_contains "$(<objects/d.t5/error)" 'not JSON'
    assert_contains "$(<objects/d.t6/error)" 'deferred where it may not'
}

test_an_append_is_retried_only_if_its_mover_said_that_it_failed() {
    serving_job 3 '' <<'END'
[[ $object != d.t1 ]] || { echo 'failed deadlock' && continue; }
exit 1
END
    echo 1 >retries
    echo append >mode
    echo replace >objects/d.t3/mode
    echo start >ctl
    assert_ends j failed
    assert_equal "$(task j d.t1 attempts) $(task j d.t2 attempts) $(task j d.t3 attempts)" '2 1 2'
    assert_contains "$(<objects/d.t2/error)" 'it may have appended rows'
}

test_a_stop_that_cuts_an_append_short_leaves_a_warning() {
    local slow
    serving_job 2 '"end"' <<'END'
[[ $step != "$(<"$WORK/slow")" ]] || gate "$step"
[[ $step != copy ]] || { echo deferred && continue; }
END
    echo append >objects/d.t1/mode
    for slow in copy end; do
        echo "$slow" >"$WORK/slow"
        : >"$WORK/started"
        echo start >ctl
        wait_started "$([[ $slow == copy ]] && echo 2 || echo 1)"
        echo stop >ctl
        assert_ends j cancelled
        assert_equal "$(states)" 'cancelled cancelled'
        assert_contains "$(<objects/d.t1/error)" 'it was stopped; it may have appended rows'
        assert_reads objects/d.t2/error ''
    done
}

# One task of 8 streams on 3 agents. Each share waits at the gate shareINDEX.
shared_job() {
    serving_job 1 '"shares"' <<'END'
case $step in
prepare) echo 'done {"stage": 7}' && continue ;;
share) echo progress 100 && gate "share$(jq .share.index <<<"$request")" || { echo failed broken; continue; } ;;
esac
END
    mkdir ../../agents/{second,third}
    echo 120G >objects/d.t1/size
}

test_shares_divide_a_task_under_one_slot() {
    shared_job
    echo start >ctl
    wait_started 3
    assert_slots dr 1 0
    wait_for task_has j d.t1 bytes 300
    open_gates
    assert_ends j completed
    assert_equal "$(requests '"\(.step):\(.prepared.stage)"')" \
        'prepare:null share:7 share:7 share:7 finish:7'
    assert_equal "$(jq -sc 'map(.share | values) | sort_by(.index) |
        [map(.first_stream), (map(.source_sessions) | add), (map(.target_sessions) | add)]' \
        "$WORK/requests")" '[[0,3,6],37,33]'
    assert_equal "$(task j d.t1 agent_names)" local,second,third
}

test_shares_make_do_with_the_agents_that_are_left() {
    shared_job
    echo 0 >../../slots/dr/limit
    echo start >ctl
    echo no >../../agents/second/online
    echo 1 >../../slots/dr/limit
    open_gates
    assert_ends j completed
    assert_equal "$(requests '.share | values | "\(.count):\(.data_streams)"')" '2:4 2:4'
}

test_a_failed_share_or_a_stop_ends_the_others_and_aborts() {
    shared_job
    echo start >ctl
    wait_started 3
    finish share1 1
    assert_ends j failed
    assert_reads objects/d.t1/error broken
    is_gone "$(pid_of share2)"
    echo start >ctl
    wait_started 6
    echo stop >ctl
    assert_reads objects/d.t1/state cancelled
    local round='prepare share share share abort'
    assert_equal "$(requests .step)" "$round $round"
}

test_begin_comes_first_and_leaves_context_and_notes() {
    serving_job 3 '"begin"' <<'END'
[[ $step == begin ]] && printf '%s\n' 'note {"object": "d.t2", "note": [2]}' 'done "snapshot"' && continue
gate "$object"
END
    echo start >ctl
    wait_started 3
    local opener
    opener=$(head -n 1 "$WORK/pids")
    kill -0 "$opener"
    open_gates
    assert_ends j completed
    assert_equal "$(grep -cx "$opener" "$WORK/pids")" 1
    assert_equal "$(jq -sc '(.[0].objects | map(.table)), (.[1:] | sort_by(.task.table) |
        map([.context, .note]))' "$WORK/requests" | paste -sd ' ')" \
        '["t1","t2","t3"] [["snapshot",null],["snapshot",[2]],["snapshot",null]]'
    wait_for is_gone "$opener"
}

test_a_begin_that_keeps_failing_is_not_asked_for_every_object() {
    serving_job 30 '"begin"' <<<'echo failed wrong password; continue'
    echo 1 >../../slots/dr/limit
    echo start >ctl
    assert_ends j failed
    assert_equal "$(requests .step)" 'begin begin begin'
    assert_equal "$(cat objects/*/error | uniq -c | xargs)" '30 wrong password'
}

test_stop_frees_no_slot_while_begin_still_runs() {
    serving_job 2 '"begin"' <<'END'
trap 'gate dying; exit' TERM
gate begun
END
    echo start >ctl
    wait_started 1
    in_background put ctl stop
    wait_for has_started dying
    assert_slots dr 1 0
    finish dying
    wait "$PID"
    assert_equal "$(states)" 'cancelled cancelled'
}

test_a_begin_that_times_out_is_asked_again() {
    serving_job 2 '"begin"' <<'END'
[[ $step == begin ]] && mkdir "$WORK/once" && gate begun
END
    echo 1 >../../slots/dr/limit
    echo 2 >timeout
    echo start >ctl
    assert_ends j failed
    assert_equal "$(states)" 'failed completed'
    assert_contains "$(<objects/d.t1/error)" 'timed out'
}

# d.t1 to d.t4 are deferred, and d.t5 waits at a gate. end says a different thing of each.
deferring_job() {
    serving_job 5 '"end"' <<'END'
case $step:$object in
copy:d.t5) gate last ;;
copy:*) echo "deferred \"stage of $object\"" && continue ;;
end:*)
    echo 'settled {"object": "d.t1", "error": null}'
    echo 'settled {"object": "d.t2", "error": "a key is violated"}'
    echo 'settled {"object": "d.t3", "error": {"code": 7}}'
    [[ $request == *'"publish": false'* ]] || gate end ;;
esac
END
    echo 1 >../../slots/dr/limit
    echo start >ctl
    wait_for has_started last
    assert_equal "$(states)" 'running running running running running'
    assert_contains "$(task j d.t1 waits_for)" "the run's other tasks"
}

test_end_publishes_deferred_tasks_inside_a_slot() {
    deferring_job
    echo 0 >../../slots/dr/limit
    finish last
    wait_for task_has j d.t1 waits_for 'a load slot on dr (0 of 0 in use)'
    echo high >priority
    grep -q 'high .*(publishing)' ../../slots/dr/queue
    echo 1 >../../slots/dr/limit
    wait_for has_started end
    assert_slots dr 1 0
    finish end
    assert_ends j failed
    assert_equal "$(states)" 'completed failed failed failed completed'
    assert_reads objects/d.t2/error 'a key is violated'
    assert_reads objects/d.t4/error 'the mover did not publish it'
    assert_equal "$(requests '.deferred | values | map(.result) | sort | .[3]')" 'stage of d.t4'
}

test_stop_has_deferred_tasks_cleaned_up() {
    deferring_job
    echo stop >ctl
    assert_equal "$(states)" 'cancelled cancelled cancelled cancelled cancelled'
    assert_equal "$(requests 'select(.step == "end") | .publish')" false
}

test_stop_while_publishing_keeps_what_is_settled() {
    deferring_job
    finish last
    wait_for has_started end
    echo stop >ctl
    assert_equal "$(states)" 'completed failed failed cancelled completed'
    assert_slots dr 0 0
}

test_deferred_tasks_fail_if_the_daemon_dies() {
    deferring_job
    kill_dmfs
    mount_dmfs
    assert_ends j failed
    assert_equal "$(jq .failed jobs/j/status.json)" 5
}

test_discover_replaces_the_objects_or_changes_nothing() {
    serving_job 2 '"discover"' <<'END'
echo 'object {"database": "d", "table": "t1", "size": 8192}'
echo 'object {"database": "a.b", "table": "v", "type": "view"}'
source "$WORK/more"
END
    echo 'x > 1' >objects/d.t1/where
    local before
    before=$(<objects.csv)
    echo 'echo failed no access' >"$WORK/more"
    assert_refused 'discover failed: no access' put ctl discover
    echo "echo 'object {\"database\": \"d\", \"table\": \"u\", \"size\": \"big\"}'" >"$WORK/more"
    assert_refused 'cannot take' put ctl discover

    echo 'gate asked' >"$WORK/more"
    in_background cp <(echo discover) ctl
    wait_started 1
    assert_fails busy put ctl start
    echo stop >ctl
    is_gone "$(pid_of asked)"
    if wait "$PID"; then fail 'a discover that was stopped succeeded'; fi
    in_background cp <(echo discover) ctl
    wait_started 2
    kill -TERM "$PID"
    wait_for is_gone "$PID"
    is_gone "$(pid_of asked)"
    assert_reads objects.csv "$before"

    open_gates
    echo discover >ctl
    assert_equal "$(echo objects/*)" 'objects/"a.b".v objects/d.t1'
    assert_reads objects/d.t1/size 8192
    assert_reads objects/d.t1/where 'x > 1'
}

test_a_discover_that_finds_nothing_keeps_the_objects() {
    job_with_mover 2 '{"steps": ["discover"]}' <<'END'
while read -r; do echo done; done
END
    assert_refused 'found no table' put ctl discover
    assert_equal "$(echo objects/*)" 'objects/d.t1 objects/d.t2'
}

# Above 2,000 objects the request is written on another thread, which a stop may overtake.
test_a_large_begin_survives_stops() {
    serving_job 1 '"begin"' <<'END'
[[ $step == begin ]] || gate "$object"
END
    seq -f 'd.t%.0f,1000' 3000 >objects.csv
    echo 1 >../../slots/dr/limit
    for _ in 1 2 3; do
        printf 'start\nstop\n' >ctl
        assert_ends j cancelled
    done
    : >"$WORK/requests"
    : >"$WORK/started"
    echo start >ctl
    wait_started 1
    assert_equal "$(requests '.objects | length')" '3000 0'
}

run_tests "$@"
