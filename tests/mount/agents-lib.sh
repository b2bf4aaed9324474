# shellcheck shell=bash
# What ssh.sh and slurm.sh share: namespaces, movers, and the tests that hold for both launchers.
# A script sources this in place of lib.sh, and defines:
#
#   make_agent NAME    adds an agent that is reached through its server
#   break_connection   kills the server's process that carries the running task
#
# The script runs again in network, mount and PID namespaces of its own. So its servers are on a
# private loopback, and all that it starts ends with it. LONG=1 adds the tests that wait a minute.

if [[ -z ${IN_NAMESPACES:-} ]]; then
    if ((EUID != 0)); then
        echo '1..0 # SKIP only root can start this server'
        exit 0
    fi
    IN_NAMESPACES=1 exec unshare --net --mount --uts --pid --kill-child --mount-proc "$0" "$@"
fi

# shellcheck source=tests/mount/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# The servers' keys, configuration and state are all in this private /run.
mount -t tmpfs -o mode=755 tmpfs /run && ip link set lo up || exit

JOB=jobs/nightly
OBJECT=$JOB/objects/sales.orders

# A job of one object for the mover `probe`, and no agent but `far`.
make_remote_job() {
    make_site
    make_agent far
    echo no >agents/local/online
    mkdir $OBJECT
    echo 120G >$OBJECT/size
    echo probe >$JOB/mover
}

# run_job STATE: starts the job, which must end so.
run_job() {
    echo start >$JOB/ctl
    ends_as "$1"
}

# ends_as STATE [SLOTS STILL HELD]
ends_as() {
    local state
    state=$(timeout "$PATIENCE" cat $JOB/wait 2>/dev/null || true)
    [[ $state == "$1" ]] || fail "the job is '$state', not $1" "$(tail $JOB/log)"
    assert_reads slots/dr/used "${2:-0}"
}

assert_error() { assert_contains "$(cat $OBJECT/error)" "$1"; }

# start_family [stubborn]: runs a mover that never ends, with a grandchild that has left its
# session and its environment, and that ignores SIGTERM if stubborn. Sets KEEPER.
start_family() {
    local ignore=${1:+'trap "" TERM;'}
    [[ -z $ignore ]] || shorten_grace 1500
    make_mover probe <<SCRIPT
(setsid env -i bash -c '$ignore echo \$\$ >>"\$0"; exec sleep 600' "\$WORK/family" &)
sleep 600 &
printf '%s\n' \$\$ \$! >>"\$WORK/family"
echo \$PPID >"\$WORK/keeper"
wait
SCRIPT
    rm -f "$WORK"/{family,keeper}
    echo start >$JOB/ctl
    wait_for has_lines "$WORK/keeper" 1
    wait_for has_lines "$WORK/family" 3
    KEEPER=$(<"$WORK/keeper")
}

parent_of() { awk '$1 == "PPid:" {print $2}' "/proc/$1/status"; }

# The first of the keeper's two processes.
guard() { parent_of "$KEEPER"; }

# The daemon's ssh or srun processes.
launchers() { pgrep -P "$DAEMON" -x 'ssh|srun'; }
has_no_launcher() { ! launchers >/dev/null; }

assert_family_gone() {
    local pid
    while read -r pid; do
        is_gone "$pid" || fail "this still runs: $(ps -o pid=,args= -p "$pid")"
    done <"$WORK/family"
}

# assert_lost [TEXT]: the task fails for the loss of its agent, once its family is gone.
assert_lost() {
    ends_as failed
    assert_family_gone
    assert_error 'lost the agent far'
    assert_error "${1:-}"
}

assert_agent_works() {
    make_mover probe <<<'true'
    run_job completed
}

test_variables_arrive_intact() {
    make_remote_job
    make_mover probe <<'SCRIPT'
printf %s "$DMFS_WHERE" >"$WORK/where"
printf %s "$DMFS_TASK" >"$WORK/task"
echo "ran on $DMFS_AGENT"
SCRIPT
    local where
    where="a = '\$(touch $WORK/ran)' \`id\` \"%s\" \\n \\"$'\t*\n~.\né 日本 '$(seq -s, 12000)
    put $OBJECT/where "$where"
    run_job completed
    assert_reads "$WORK/where" "$where"
    assert_equal "$(jq -r .where "$WORK/task")" "$where"
    assert_contains "$(cat $JOB/log)" 'ran on far'
    [[ ! -e $WORK/ran ]]
}

test_a_movers_failure_is_its_error() {
    make_remote_job
    make_mover probe <<<'echo no such table >&2; exit 3'
    run_job failed
    assert_reads $OBJECT/error 'the mover ended with exit status 3: no such table'
}

# The request begin has megabytes, and its answer comes back in the next request.
test_long_lines_pass_both_ways() {
    make_remote_job
    echo '{"steps": ["begin"]}' >"$MOVERS/probe.json"
    make_mover probe <<'SCRIPT'
head -n 1 >"$WORK/request.$$"
mv "$WORK/request.$$" "$WORK/$(jq -r .step "$WORK/request.$$")"
[[ -e $WORK/copy ]] || echo "done [$(seq -s, 100000)]"
exec sleep 600
SCRIPT
    seq -f 'sales.t%g,1K' 10000 >>$JOB/objects.csv
    echo 1 >agents/far/max_tasks
    echo start >$JOB/ctl
    wait_for test -e "$WORK/copy"
    assert_equal "$(jq '.objects | unique_by(.object) | length' "$WORK/begin")" 10001
    assert_equal "$(jq '.context == [range(1; 100001)]' "$WORK/copy")" true
}

test_shares_run_on_several_agents_at_once() {
    make_remote_job
    make_agent farther
    make_agent farthest
    echo '{"steps": ["shares"]}' >"$MOVERS/probe.json"
    make_mover probe <<'SCRIPT'
while read -r request; do
    step=$(jq -r .step <<<"$request")
    if [[ $step == share ]]; then
        jq -r .task.agent <<<"$request" >>"$WORK/agents"
        until (($(wc -l <"$WORK/agents") == 3)); do sleep 0.01; done
    fi
    echo "$step" >>"$WORK/steps"
    echo done
done
SCRIPT
    run_job completed
    assert_equal "$(sort "$WORK/agents" | xargs)" 'far farther farthest'
    assert_equal "$(xargs <"$WORK/steps")" 'prepare share share share finish'
}

# Into a missing table, and then into an existing one.
test_shares_of_a_postgres_table_run_on_several_agents() {
    # shellcheck source=tests/mount/postgres-servers.sh
    . "$TESTS/mount/postgres-servers.sh"
    servers_start -c fsync=off
    trap end_test EXIT
    at_end servers_stop
    server_sql source postgres -c 'CREATE TABLE big AS SELECT n AS id, md5(n::text) FROM generate_series(1, 20000) n;
        ALTER TABLE big ADD PRIMARY KEY (id)'
    local agent side expected
    for agent in far farther farthest; do make_agent "$agent"; done
    echo no >agents/local/online
    for side in source target; do
        mkdir "systems/$side"
        echo postgres >"systems/$side/kind"
        echo "$(server_uri "$side" postgres)?passfile=$PGPASSFILE" >"systems/$side/address"
    done
    make_job nightly source target
    mkdir $JOB/objects/public.big
    echo replace >$JOB/mode
    echo checksum >$JOB/verify
    echo 3 >$JOB/data_streams
    for _ in 1 2; do
        server_sql source postgres -c 'UPDATE big SET md5 = md5(md5)'
        echo start >$JOB/ctl
        timeout "$PATIENCE" cat $JOB/wait || fail "$(<$JOB/log)"
        assert_equal "$(jq -r '.tasks[0] | "\(.rows) \(.agents)"' $JOB/status.json)" '20000 3'
        expected=$(server_checksums source postgres)
        assert_equal "$(server_checksums target postgres)" "$expected"
    done
}

test_stop_ends_the_family_before_the_slot_is_free() {
    make_remote_job
    start_family stubborn
    echo stop >$JOB/ctl
    wait_for reads slots/dr/used 0
    assert_family_gone
    ends_as cancelled
}

test_a_timeout_ends_the_family() {
    make_remote_job
    echo 3 >$JOB/timeout
    start_family
    ends_as failed
    assert_family_gone
    assert_error 'timed out'
}

test_the_daemons_death_ends_the_family() {
    make_remote_job
    start_family stubborn
    kill_dmfs
    mount_dmfs
    assert_family_gone
    wait_for reads slots/dr/used 0
    ends_as failed
}

test_a_killed_keeper_leaves_nothing() {
    make_remote_job
    start_family stubborn
    kill -KILL "$KEEPER"
    assert_lost 'signal 9'
    assert_agent_works
}

test_a_broken_connection_fails_the_task() {
    make_remote_job
    start_family stubborn
    break_connection
    assert_lost
}

test_a_host_cannot_be_an_option_or_a_path() {
    make_agent far
    local host
    for host in -oProxyCommand=true --prolog=true ssh://-v /etc/hosts 'a b' 'a;b'; do
        assert_refused 'may hold only' put agents/far/host "$host"
    done
}

cut_network() {
    tc qdisc add dev lo root blackhole
    at_end 'tc qdisc del dev lo root 2>/dev/null || true'
}

mend_network() { tc qdisc del dev lo root; }

test_a_cut_network_ends_the_family_and_the_slot_is_free_once_that_is_known() {
    make_remote_job
    start_family stubborn
    cut_network
    ends_as failed 1
    assert_family_gone
    assert_error 'no answer for 6 seconds'
    mend_network
    wait_for reads slots/dr/used 0
}

# Without its keeper, only what has kept its environment can be found.
start_marked_family() {
    start_family stubborn
    local pid
    for pid in $(<"$WORK/family"); do
        ! grep -qz ^PATH= "/proc/$pid/environ" || continue
        kill -KILL "$pid"
    done
}

kill_whole_keeper() {
    local guard
    guard=$(guard)
    kill -STOP "$guard" "$KEEPER"
    kill -KILL "$KEEPER" "$guard"
}

test_a_wholly_killed_keeper_leaves_nothing() {
    make_remote_job
    start_marked_family
    kill_whole_keeper
    assert_lost
}

if [[ -n ${LONG:-} ]]; then
    test_a_quiet_mover_is_not_taken_for_lost() {
        make_remote_job
        make_mover probe <<<'sleep 30'
        run_job completed
    }
fi
