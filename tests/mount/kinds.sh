#!/bin/bash
# The kinds odbc and other, and pairs that have no rules of their own.
# shellcheck source=tests/mount/running-lib.sh
. "$(dirname "$0")/running-lib.sh"

test_the_kind_other_needs_a_mover_of_ones_own() {
    make_site
    echo other >systems/prod/kind
    cd jobs/nightly
    printf 'a.b,1G\nA.B,1\n' >objects.csv
    assert_refused 'onto the same target' put ctl start
    echo odbc >../../systems/dr/kind
    assert_reads objects/a.b/plan/utility custom
    assert_refused 'utility custom: dmfs comes with none' put ctl start
    assert_refused 'objects.csv: no mover is installed for the utility custom' put ctl discover
    make_mover own <<'END'
echo "$DMFS_UTILITY $DMFS_OBJECT $DMFS_DATA_STREAMS $(<"$WORK/mnt/slots/dr/used")" >>"$WORK/told"
END
    echo own >mover
    echo 1 >../../slots/dr/limit
    echo start >ctl
    assert_ends nightly completed
    assert_reads "$WORK/told" $'custom a.b 2 1\ncustom A.B 1 1'
}

test_a_load_from_aster_needs_word_that_no_row_is_dropped() {
    make_site
    echo '{"kind": "aster", "vworkers": 8}' >systems/prod/system.json
    make_mover own <<<'true'
    cd jobs/nightly
    echo own >mover
    echo a.b,1G >objects.csv
    assert_reads objects/a.b/plan/data_streams 8
    assert_refused 'a.b: load_to_teradata drops duplicate rows' put ctl start
    echo no >multiset
    echo start >ctl
    assert_ends nightly completed
}

test_a_mover_learns_who_chose_the_streams() {
    make_site
    echo postgres >systems/dr/kind
    make_mover own <<'END'
jq -r '"\(.utility) \(.object) \(.data_streams) \(.streams_given)"' <<<"$DMFS_TASK" >>"$WORK/told"
END
    echo '{"utilities": ["odbc"]}' >"$MOVERS/own.json"
    echo 1 >slots/dr/limit
    cd jobs/nightly
    printf 'name,size,data_streams\na.auto,2G,\na.given,1G,2\n' >objects.csv
    echo yes >tune
    echo start >ctl
    assert_ends nightly completed
    assert_reads "$WORK/told" $'odbc a.auto 2 false\nodbc a.given 2 true'
    rm "$WORK/told"
    echo 3 >data_streams
    echo start >ctl
    assert_ends nightly completed
    assert_equal "$(sort "$WORK/told")" $'odbc a.auto 3 true\nodbc a.given 2 true'
}

test_discover_goes_to_the_mover_of_odbc() {
    make_site
    make_mover own <<'END'
while read -r request; do
    echo "object $(jq -c '{database: .source.kind, table: .job}' <<<"$request")"
    echo done
done
END
    echo '{"utilities": ["odbc"], "steps": ["discover"]}' >"$MOVERS/own.json"
    for kind in teradata odbc; do
        echo "$kind" >systems/prod/kind
        echo discover >systems/prod/ctl
        assert_contains "$(<systems/prod/tables.csv)" "$kind.prod"
        echo discover >jobs/nightly/ctl
        assert_equal "$(ls jobs/nightly/objects)" "$kind.nightly"
    done
}

test_an_odbc_address_holds_no_password() {
    mkdir systems/shop
    cd systems/shop
    echo odbc >kind
    local address='Driver={MariaDB Unicode};Socket=/run/my.sock;Database=my shop' secret
    echo "$address" >address
    for secret in PWD=hush ' pwd = {hush}' Password=hush '{PWD}=hush' 'UID={me;PWD=hush}'; do
        assert_refused 'password' put address "$address;$secret"
    done
    assert_reads address "$address"
    assert_lacks "$(cat "$MNT"/{errors,audit})" hush
}

run_tests "$@"
