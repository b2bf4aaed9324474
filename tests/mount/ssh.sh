#!/bin/bash
# Agents with the launcher ssh, against a real sshd; and local keepers that are killed.
# shellcheck source=tests/mount/agents-lib.sh
. "$(dirname "$0")/agents-lib.sh"

# ssh and sshd take the home directory and the shell from /etc/passwd, whatever HOME says.
start_sshd() {
    mkdir -p /run/sshd /run/home/.ssh
    sed 's|^root:.*|root:*:0:0::/run/home:/bin/bash|' /etc/passwd >/run/passwd
    mount --bind /run/passwd /etc/passwd
    mount -t tmpfs -o mode=755 tmpfs /etc/ssh
    ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key
    ssh-keygen -q -t ed25519 -N '' -f /run/home/.ssh/id_ed25519
    printf '%s\n' 'ListenAddress 127.0.0.1' 'KexAlgorithms curve25519-sha256' \
        'AcceptEnv ASAN_OPTIONS UBSAN_OPTIONS G_*' >/etc/ssh/sshd_config
    echo 'SendEnv ASAN_OPTIONS UBSAN_OPTIONS G_*' >/etc/ssh/ssh_config
    /usr/sbin/sshd -E /run/sshd.log
    wait_for test -s /run/sshd.pid
}

trust() { echo "127.0.0.1 $(<"$1")" >/run/home/.ssh/known_hosts; }

before_mount() {
    unset SSH_AUTH_SOCK
    rm -f /run/home/{.bashrc,.ssh/config}
    cp /run/home/.ssh/{id_ed25519.pub,authorized_keys}
    trust /etc/ssh/ssh_host_ed25519_key.pub
    # Any question would go to this program.
    make_mover askpass <<'SCRIPT'
touch "$WORK/asked"
SCRIPT
    export SSH_ASKPASS=$MOVERS/askpass SSH_ASKPASS_REQUIRE=force
}

make_agent() {
    mkdir "agents/$1"
    echo ssh >"agents/$1/launcher"
    echo 127.0.0.1 >"agents/$1/host"
}

break_connection() { kill -KILL "$(parent_of "$(guard)")"; }

# assert_unreachable TEXT: the job fails with this message from ssh, which asks nothing.
assert_unreachable() {
    make_mover probe <<<'true'
    run_job failed
    assert_error 'cannot reach the agent far'
    assert_error "$1"
    [[ ! -e $WORK/asked ]]
}

test_an_unknown_host_key_is_refused() {
    make_remote_job
    rm /run/home/.ssh/known_hosts
    echo 'StrictHostKeyChecking no' >/run/home/.ssh/config
    assert_unreachable 'No ED25519 host key is known for 127.0.0.1'
    [[ ! -e /run/home/.ssh/known_hosts ]]
}

test_a_changed_host_key_is_refused() {
    make_remote_job
    trust /run/home/.ssh/id_ed25519.pub
    assert_unreachable 'Host key for 127.0.0.1 has changed'
}

test_no_password_is_asked_for() {
    make_remote_job
    rm /run/home/.ssh/authorized_keys
    assert_unreachable 'Permission denied'
    printf '%s\n' 'Host inner' 'ProxyJump 127.0.0.1' >/run/home/.ssh/config
    echo inner >agents/far/host
    assert_unreachable 'Permission denied'
}

test_an_unreachable_host_gives_sshs_message() {
    make_remote_job
    echo ssh://root@127.0.0.1:23 >agents/far/host
    assert_unreachable 'port 23: Connection refused'
}

test_other_agents_take_over_from_an_unreachable_one() {
    make_remote_job
    make_agent dead
    echo ssh://root@127.0.0.1:23 >agents/dead/host
    make_mover probe <<'SCRIPT'
[[ -z ${DMFS_AGENT:-} ]] || { echo "$DMFS_AGENT" >>"$WORK/ran" && exit; }
while read -r; do echo done; done
SCRIPT
    seq -f 'sales.t%g,1K' 19 >>$JOB/objects.csv
    run_job completed
    assert_equal "$(uniq -c "$WORK/ran" | xargs)" '20 far'
    assert_contains "$(cat $JOB/log)" 'cannot reach the agent dead'

    # The same where it is the step begin that goes there.
    echo '{"steps": ["begin"]}' >"$MOVERS/probe.json"
    echo ssh://root@127.0.0.1:24 >agents/dead/host
    rmdir agents/far && make_agent far
    run_job completed
    assert_contains "$(cat $JOB/log)" 'port 24: Connection refused'
}

test_an_unreachable_agent_uses_up_no_retry() {
    make_agent dead
    echo ssh://root@127.0.0.1:23 >agents/dead/host
    make_remote_job
    echo 1 >$JOB/retries
    make_mover probe <<'SCRIPT'
! mkdir "$WORK/once"
SCRIPT
    run_job completed
    assert_equal "$(jq '.tasks[0].attempts' $JOB/status.json)" 3
}

test_a_suspended_keeper_on_another_host_is_woken() {
    make_remote_job
    start_family
    kill -STOP "$KEEPER"
    echo stop >$JOB/ctl
    assert_family_gone
}

# The agent `dead` comes first, but is not online until the only task has chosen another.
test_another_agent_takes_over_the_step_end() {
    make_agent dead
    echo ssh://root@127.0.0.1:23 >agents/dead/host
    echo no >agents/dead/online
    make_remote_job
    echo '{"steps": ["end"]}' >"$MOVERS/probe.json"
    make_mover probe <<'SCRIPT'
while read -r request; do
    if [[ $(jq -r .step <<<"$request") == copy ]]; then
        echo yes >"$WORK/mnt/agents/dead/online"
        echo deferred
    else
        printf '%s\n' 'settled {"object": "sales.orders"}' done
    fi
done
SCRIPT
    run_job completed
    assert_contains "$(cat $JOB/log)" 'cannot reach the agent dead'
}

test_the_step_begin_stays_on_this_host_and_its_loss_is_logged() {
    make_remote_job
    rmdir agents/local && mkdir agents/local
    echo '{"steps": ["begin"]}' >"$MOVERS/probe.json"
    make_mover probe <<'SCRIPT'
read -r request
echo "$$ ${SSH_CONNECTION:+remote}" >"$WORK/$(jq -r .step <<<"$request")"
[[ -e $WORK/copy ]] || echo done
exec sleep 600
SCRIPT
    echo start >$JOB/ctl
    wait_for test -s "$WORK/copy"
    assert_contains "$(<"$WORK/copy")" remote
    assert_lacks "$(<"$WORK/begin")" remote
    kill -KILL "$(tr -d ' ' <"$WORK/begin")"
    wait_for grep -q 'signal 9' $JOB/log
}

test_the_host_defaults_to_the_agents_name() {
    make_remote_job
    echo auto >agents/far/host
    printf '%s\n' 'Host far' 'HostName 127.0.0.1' >/run/home/.ssh/config
    assert_agent_works
    mv agents/far 'agents/far;away'
    run_job failed
    assert_error "set the agent's host"
}

test_settings_meant_for_people_do_no_harm() {
    make_remote_job
    printf '%s\n' 'RequestTTY force' 'RemoteCommand tmux' 'ControlMaster auto' \
        "ControlPath $WORK/shared" 'ControlPersist 60' 'StdinNull yes' 'SessionType none' \
        'ForkAfterAuthentication yes' 'PermitLocalCommand yes' 'LocalCommand cat' >/run/home/.ssh/config
    assert_agent_works
    [[ ! -e $WORK/shared ]]
}

test_a_login_script_that_prints_does_no_harm() {
    make_remote_job
    cat >/run/home/.bashrc <<'SCRIPT'
printf 'Welcome\n\3\n\1done\nno newline'
printf 'nor here' >&2
(while printf . >&2; do sleep 0.01; done) </dev/null >/dev/null &
SCRIPT
    make_mover probe <<<'sleep 0.1; echo the mover ran; exit 3'
    run_job failed
    assert_reads $OBJECT/error 'the mover ended with exit status 3: the mover ran'
}

test_a_login_that_hangs_can_be_stopped() {
    make_remote_job
    make_mover probe <<<'true'
    echo "touch $WORK/login; read -r" >/run/home/.bashrc
    echo start >$JOB/ctl
    wait_for test -e "$WORK/login"
    echo stop >$JOB/ctl
    ends_as cancelled
}

# sshd drops logins at random when more than ten are under way.
test_many_tasks_log_in_at_once() {
    make_remote_job
    make_mover probe <<'SCRIPT'
echo >>"$WORK/running"
until (($(wc -l <"$WORK/running") == 30)); do sleep 0.2; done
SCRIPT
    seq -f 'sales.t%g,1K' 29 >>$JOB/objects.csv
    echo 30 | tee agents/far/max_tasks >slots/dr/limit
    run_job completed
}

# As when a service manager kills the daemon's whole group.
test_the_new_mount_waits_when_ssh_died_with_the_daemon() {
    make_remote_job
    start_family stubborn
    local ssh
    ssh=$(launchers)
    kill_dmfs
    kill -KILL "$ssh"
    mount_dmfs
    assert_family_gone
}

test_a_killed_guard_leaves_nothing() {
    make_remote_job
    start_family stubborn
    kill -KILL "$(guard)"
    assert_lost 'it was killed'
}

start_local_family() {
    make_remote_job
    echo local >agents/far/launcher
    start_family stubborn
}

test_a_killed_local_keeper_leaves_nothing() {
    start_local_family
    kill -KILL "$KEEPER"
    assert_lost 'signal 9'
    start_family stubborn
    kill -KILL "$(guard)"
    assert_lost 'signal 9'
}

test_a_local_keeper_killed_with_the_daemon_leaves_nothing() {
    start_local_family
    cd "$WORK" || exit
    kill -STOP "$DAEMON"
    kill -KILL "$(guard)"
    kill_dmfs
    mount_dmfs
    assert_family_gone
}

test_the_new_mount_clears_up_after_a_wholly_killed_keeper() {
    make_remote_job
    echo local >agents/far/launcher
    start_marked_family
    cd "$WORK" || exit
    kill -STOP "$DAEMON"
    kill_whole_keeper
    kill_dmfs
    mount_dmfs
    assert_family_gone
}

# freeze_host PID...: these and sshd stand still, until the test wakes them or ends.
freeze_host() {
    kill -STOP "$(</run/sshd.pid)" "$@"
    at_end "kill -CONT $(</run/sshd.pid) $* 2>/dev/null || true"
}

wake_sshd() { kill -CONT "$(</run/sshd.pid)"; }

start_and_freeze_family() {
    make_remote_job
    echo 1 >slots/dr/limit
    echo replace >$JOB/mode
    echo 1 >$JOB/retries
    start_marked_family
    freeze_host "$(guard)" "$KEEPER"
}

assert_slot_is_kept() {
    assert_contains "$(cat slots/dr/holders)" 'sales.orders on the agent far'
    assert_fails '' flock -n slots/dr/lock true
    assert_reads slots/dr/peak 1
}

test_a_frozen_host_keeps_its_slot_until_it_is_swept() {
    start_and_freeze_family
    ends_as failed 1
    assert_error 'its mover may still run'
    assert_contains "$(cat $JOB/log)" 'keeps its load slot until that host answers'
    assert_slot_is_kept
    unmount_dmfs
    # As if this machine had been started again.
    python3 -c 'import sqlite3, sys
with sqlite3.connect(sys.argv[1]) as state: state.execute("UPDATE processes SET boot = ?", ["earlier"])' "$STATE/state.db"
    mount_dmfs
    assert_slot_is_kept

    echo no >agents/far/online
    echo yes >agents/local/online
    make_mover probe <<'SCRIPT'
for pid in $(<"$WORK/family"); do
    ! grep -qs '^State:.[^Z]' "/proc/$pid/status" || exit 1
done
SCRIPT
    echo restart >$JOB/ctl
    assert_contains "$(cat $JOB/status)" 'a mover on a lost agent still counts'
    wake_sshd
    ends_as completed
}

test_removing_a_lost_agent_frees_its_slot() {
    start_and_freeze_family
    ends_as failed 1
    assert_reads systems/prod/running 1
    assert_refused 'in use' rmdir systems/dr
    rmdir agents/far
    assert_reads slots/dr/used 0
    assert_reads systems/prod/running 0
    unmount_dmfs
    mount_dmfs
    assert_reads slots/dr/used 0
}

test_the_lost_shares_of_a_task_keep_one_slot_between_them() {
    shorten_grace 1500
    make_remote_job
    make_agent farther
    echo '{"steps": ["shares"]}' >"$MOVERS/probe.json"
    make_mover probe <<'SCRIPT'
while read -r request; do
    [[ $(jq -r .step <<<"$request") != share ]] || { echo $PPID >>"$WORK/keepers" && sleep 600; }
    echo done
done
SCRIPT
    echo start >$JOB/ctl
    wait_for has_lines "$WORK/keepers" 2
    for KEEPER in $(<"$WORK/keepers"); do freeze_host "$(guard)" "$KEEPER"; done
    kill_dmfs
    mount_dmfs
    ends_as failed 1
    local holder
    holder=$(awk 'END {print $NF}' slots/dr/holders)
    rmdir "agents/$holder"
    assert_reads slots/dr/used 1
    assert_reads slots/dr/peak 1
    wake_sshd
    wait_for reads slots/dr/used 0
}

test_the_new_mount_keeps_the_slot_of_a_mover_behind_a_cut_network() {
    make_remote_job
    echo 1 >slots/dr/limit
    start_marked_family
    local ssh
    ssh=$(launchers)
    cut_network
    kill_dmfs
    kill -KILL "$ssh"
    mount_dmfs
    assert_slot_is_kept
    mend_network
    flock slots/dr/lock true
    assert_family_gone
}

set -e
start_sshd
set +e
run_tests "$@"
