#!/bin/bash
# Settings in, plans out.
# shellcheck source=tests/mount/lib.sh
. "$(dirname "$0")/lib.sh"

test_first_example() {
    mkdir systems/prod systems/dr jobs/nightly
    echo 100 >systems/prod/amps
    echo 40 >systems/dr/amps
    cd jobs/nightly
    echo prod >source
    echo dr >target
    mkdir objects/sales.orders
    echo 120G >objects/sales.orders/size
    assert_equal "$(awk 'NR > 1 {$1 = $1; print}' plan)" '120G vlarge tptapi_update 37 33 8 1 yes sales.orders'
    assert_equal "$(cd objects/sales.orders/plan && cat class utility {source,target}_sessions data_streams agents load_slot | xargs)" \
        'vlarge tptapi_update 37 33 8 1 yes'
    assert_contains "$(cat explain)" 'source sessions 37: vlarge, so min(base 25 * 1.5, 100 AMPs)'
    assert_contains "$(cat objects/sales.orders/plan/explain)" 'source sessions 37'
    assert_reads problems ''
    assert_equal "$(jq -c . plan.json)" "$(jq -c . <<<'
        {"job": "nightly", "source": "prod", "target": "dr", "problems": [],
         "objects": [{"name": "sales.orders", "size": 128849018880, "mode": "load", "where": null, "class": "vlarge",
           "utility": "tptapi_update", "source_sessions": 37, "target_sessions": 33,
           "data_streams": 8, "agents": 1, "load_slot": true, "options": {},
           "shares": [{"data_streams": 8, "source_sessions": 37, "target_sessions": 33}]}]}')"
}

# make_system NAME SETTING=VALUE...
make_system() {
    local setting
    mkdir "systems/$1"
    for setting in "${@:2}"; do echo "${setting#*=}" >"systems/$1/${setting%%=*}"; done
}

# assert_planned SOURCE TARGET ROW: for one table of 120G.
assert_planned() {
    make_job "$1-$2" "$1" "$2"
    echo sales.orders,120G >"jobs/$1-$2/objects.csv"
    assert_equal "$(cd "jobs/$1-$2/objects/sales.orders/plan" &&
        cat utility {source,target}_sessions data_streams load_slot | xargs)" "$3"
}

test_three_thousand_tables_from_one_cat() {
    make_site
    cd jobs/nightly
    { echo name,size && rows 3000 | sed 's/$/G/' | shuf; } >"$WORK/sizes.csv"
    cat "$WORK/sizes.csv" >objects.csv
    assert_equal "$(awk 'NR > 1 { print $2, $4, $5, $6 }' plan | uniq -c | xargs)" \
        '9 medium 25 22 2 90 large 25 22 4 2901 vlarge 37 33 8'
    assert_equal "$(ls -U objects)" "$(rows 3000 | cut -d , -f 1)"
    assert_equal "$(jq '[.objects[].size] | add' plan.json)" $((3000 * 3001 / 2 << 30))
    assert_equal "$(grep -c 'source sessions 37' explain)" 2901
}

test_each_kind_of_system() {
    make_system td amps=100
    make_system as kind=aster vworkers=24
    make_system hd kind=hadoop
    make_system pg kind=postgres cores=4
    make_system pg2 kind=postgres
    assert_planned td as 'load_from_teradata 24 - 24 no'
    assert_planned as td 'load_to_teradata - 24 24 yes'
    assert_planned td hd 'sqlh - - 1 no'
    echo no >systems/hd/sqlh
    assert_planned hd td 'tdch - - 1 yes'
    assert_planned pg pg2 'copy 4 4 4 yes'
    assert_equal "$(jq -cS '.objects[0].options' jobs/hd-td/plan.json)" \
        '{"mappers":2,"staging":"nopi","transfer_method":"internal_fastload"}'
}

test_a_mover_is_told_each_objects_verify() {
    make_site
    make_mover recorder <<'END'
jq -r '.object + " " + .verify' <<<"$DMFS_TASK" >>"$WORK/told"
END
    cd jobs/nightly
    assert_equal "$(cat schema verify | xargs)" 'create rows'
    echo recorder >mover
    echo checksum >verify
    printf 'name,verify\na.b,\na.c,rows\n' >objects.csv
    echo start >ctl
    assert_reads wait completed
    assert_equal "$(sort "$WORK/told" | xargs)" 'a.b checksum a.c rows'
}

test_a_mover_is_told_the_key_and_the_example_refuses_to_merge() {
    make_site
    cp "$TESTS/../examples/movers/files" "$MOVERS"
    make_mover recorder <<'END'
echo "$DMFS_KEY_COLUMNS" "$(jq -c .key_columns <<<"$DMFS_TASK")" >"$WORK/told"
END
    cd jobs/nightly
    printf 'name,mode,key_columns\na.b,merge,"id\nday"\n' >objects.csv
    echo recorder >mover
    echo start >ctl
    assert_reads wait completed
    assert_reads "$WORK/told" $'id\nday ["id","day"]'
    echo files >mover
    echo start >ctl
    wait_for reads state failed
    assert_contains "$(cat objects/a.b/error)" 'cannot merge'
}

test_a_plan_follows_all_that_it_depends_on() {
    make_site
    echo sales.orders,120G >jobs/nightly/objects.csv
    # assert_follows FILE VALUE ROW
    assert_follows() {
        echo "$2" >"$1"
        assert_equal "$(awk 'NR > 1 { print $2, $4, $5, $6, $7 }' jobs/nightly/plan)" "$3"
    }
    mkdir agents/{second,third}
    assert_follows agents/third/online no 'vlarge 37 33 8 2'
    assert_follows systems/prod/tasm_sessions 'export * 4' 'vlarge 4 33 4 2'
    assert_follows config/size_vlarge 1T 'large 4 22 4 2'
    assert_follows jobs/nightly/data_streams 1 'large 4 22 1 1'
    assert_follows jobs/nightly/objects/sales.orders/data_streams 3 'large 4 22 3 2'
    assert_follows systems/dr/amps 2 'large 4 2 2 2'
}

test_settings_that_conflict_make_a_problem_and_no_number() {
    make_site
    cd jobs/nightly
    rows 2 >objects.csv
    echo tptapi_load >force_utility
    echo yes >objects/sales.t0000001/lobs
    assert_contains "$(cat problems)" lobs
    assert_equal "$(jq -c '.objects[0] | keys' plan.json)" '["name","problem","size"]'
    assert_fails 'No data available' cat objects/sales.t0000001/plan/data_streams
    assert_contains "$(cat objects/sales.t0000001/plan/explain)" lobs
    assert_reads objects/sales.t0000002/plan/data_streams 1
    echo auto >force_utility
    assert_reads objects/sales.t0000001/plan/utility jdbc
    assert_reads problems ''
}

test_without_times_the_largest_objects_go_first() {
    make_site
    cd jobs/nightly
    awk 'BEGIN {srand(1); for (i = 100; i < 999; i++) printf "d.t%d,%.0f\n", i, int(2 ^ (rand() * 52)) - 1}' >"$WORK/sizes"
    printf '%s\n' d.huge,4611686018427387904 >>"$WORK/sizes"
    cat "$WORK/sizes" - <<<d.a_unknown >objects.csv
    assert_equal "$(jq -r '.objects[].name' forecast.json)" \
        "$(LC_ALL=C sort -t, -k2,2nr -k1,1 "$WORK/sizes" | cut -d, -f1)"$'\nd.a_unknown'
}

run_tests "$@"
