#!/bin/bash
# Documents through a mount. The unit tests have the formats in detail.
# shellcheck source=tests/mount/lib.sh
. "$(dirname "$0")/lib.sh"

FIXTURES=$TESTS/fixtures

test_every_size_export_gives_the_same_objects() {
    make_site
    cd jobs/nightly
    local fixture
    for fixture in "$FIXTURES"/sizes*; do
        echo name,size >objects.csv
        cp "$fixture" objects.csv
        cmp objects.csv "$FIXTURES/sizes.csv"
    done
    assert_contains "$(cat log)" Steward
}

test_a_data_mover_job() {
    make_site
    local systems
    systems=$(jq .systems site.json)
    cd jobs/nightly
    echo Fleet.Trips,90G >objects.csv
    cp "$FIXTURES/job.xml" job.xml
    assert_equal "$(cat source target priority target_sessions force_utility | xargs)" 'east west low 12 t2t'
    assert_equal "$(ls objects)" $'Fleet.Fuel Stops\nFleet.Late\nFleet.Trips\nGeo'
    assert_reads objects/Fleet.Trips/size $((90 << 30))
    assert_reads 'objects/Fleet.Fuel Stops/where' 'litres < 90'
    assert_reads objects/Geo/exclude 'Zones#1'
    assert_contains "$(cat log)" password
    assert_equal "$(jq .systems ../../site.json)" "$systems"
}

test_site_json_recreates_a_site() {
    make_site
    cp "$FIXTURES/job.xml" jobs/nightly/job.xml
    make_job large
    rows 30000 >jobs/large/objects.csv
    cp "$FIXTURES/site.json" site.json
    cp site.json "$WORK/saved.json"
    cat jobs/*/plan.json >"$WORK/plans"
    assert_equal "$(jq '.jobs.own, .systems.own, .slots' site.json)" \
        "$(jq '.jobs.own, .systems.own, .slots' "$FIXTURES/site.json")"
    unmount_dmfs
    STATE=$WORK/fresh mount_dmfs
    cp "$WORK/saved.json" site.json
    cmp site.json "$WORK/saved.json"
    cat jobs/*/plan.json | cmp - "$WORK/plans"
}

test_site_json_removes_nothing_and_the_others_replace() {
    make_site
    echo a.b,1 >jobs/nightly/objects.csv
    echo 2 >slots/dr/limit
    echo '{"systems": {"dr": {"cores": 4}}, "jobs": {"nightly": {"objects": [{"name": "a.c"}]}}}' >site.json
    assert_equal "$(cat systems/dr/{amps,cores} jobs/nightly/{source,objects.csv} | xargs)" '40 4 prod name,size a.b,1 a.c,'
    echo '{"cores": 8}' >systems/dr/system.json
    assert_equal "$(cat systems/dr/{amps,cores} slots/dr/limit | xargs)" 'auto 8 2'
    echo '{"hadoop": {"mappers": 3}, "objects": [{"name": "a.b"}]}' >jobs/nightly/job.json
    assert_equal "$(cd jobs/nightly && cat source hadoop/mappers objects.csv | xargs)" 'auto 3 name,size a.b,'
}

test_a_saved_site_json_rolls_back_what_it_names() {
    make_site
    printf 'a.b,1\na.c,2\n' >jobs/nightly/objects.csv
    echo '08:00-18:00 2' >slots/prod/hours
    cp site.json "$WORK/saved.json"
    echo false >jobs/nightly/objects/a.b/where
    echo a.d,3 >>jobs/nightly/objects.csv
    echo 3 | tee jobs/nightly/hadoop/mappers slots/dr/limit config/load_slots agents/local/max_tasks systems/dr/cores >/dev/null
    echo a.b,1 >systems/prod/tables.csv
    echo auto >slots/prod/hours
    make_job later
    cp "$WORK/saved.json" site.json
    assert_equal "$(jq 'del(.jobs.later)' site.json)" "$(jq . "$WORK/saved.json")"
    assert_reads slots/prod/hours '08:00-18:00 2'
    assert_reads jobs/later/source prod
    assert_contains "$(cat audit)" 'the job later'
    assert_contains "$(cat jobs/later/log)" 'does not name'
}

test_any_split_gives_the_same() {
    make_site
    in_python "$FIXTURES" <<'END'
import glob
site = read(sys.argv[1] + '/site.json')
inputs = [('job.xml', read(sys.argv[1] + '/job.xml')),
          ('job.json', '{"retries": 12, "objects": [{"name": "é.t", "size": 10}]}\n'.encode())]
inputs += [('objects.csv', read(path)) for path in glob.glob(sys.argv[1] + '/sizes*')]

def outcome(name, text, size):
    os.mkdir('jobs/split')
    fd = os.open('jobs/split/' + name, O_WRONLY | O_TRUNC)
    for start in range(0, len(text), size):
        flush(fd)
        os.write(fd, text[start:start + size])
    os.close(fd)
    job = read('jobs/split/job.json')
    os.rmdir('jobs/split')
    return job

for name, text in inputs:
    for size in 1, 7:
        equal(outcome(name, text, size), outcome(name, text, len(text)))
write('site.json', *(site[i:i + 1] for i in range(len(site))))
equal(read('systems/own/amps'), b'72\n')
equal(read('errors'), b'')
END
}

test_blocks_with_fsync_or_a_closed_duplicate_between_them() {
    make_site
    echo vip >systems/dr/aliases
    in_python "$FIXTURES" <<'END'
inputs = [('jobs/nightly/objects.csv', b''.join(b'sal\xc3\xa9s.t%d,%d\n' % (i, i) for i in range(700)), 1000),
          ('jobs/nightly/objects.csv', b'a.t,1\na.t1,2\na.\xc3\xa9,3\n', 1),
          ('jobs/nightly/job.xml', read(sys.argv[1] + '/job.xml'), 100),
          ('site.json', read(sys.argv[1] + '/site.json'), 100),
          ('systems/prod/maps', b'One 1\nTwo 20\nOne2 3\n', 1),
          ('systems/prod/aliases', b'vip2\ndr2\n', 1),
          ('jobs/nightly/mode', b'append\n', 1)]
for between in os.fsync, lambda fd: os.close(os.dup(fd)):
    for path, text, size in inputs:
        fd = os.open(path, O_WRONLY | O_TRUNC)
        for start in range(0, len(text), size):
            os.write(fd, text[start:start + size])
            between(fd)
        os.close(fd)
        in_blocks = read('site.json')
        write(path, text)
        equal(in_blocks, read('site.json'))
equal(read('errors'), b'')

before = read('site.json')
for path, text in ('site.json', b'{"jobs": {'), ('jobs/nightly/objects.csv', b'a.b,1\na.b'):
    fd = os.open(path, O_WRONLY | O_TRUNC)
    os.write(fd, text)
    os.fsync(fd)
    fails(EINVAL, os.close, fd)
equal(read('site.json'), before)
END
}

test_a_partial_copy_is_a_merge() {
    make_site
    cd jobs/nightly
    sed 's|<key_columns/>|<key_columns><key_column>id</key_column></key_columns>|
        s|<log_level>.*|<overwrite_existing_objects>true</overwrite_existing_objects>|' "$FIXTURES/job.xml" >job.xml
    assert_equal "$(cat mode 'objects/Fleet.Fuel Stops'/{mode,key_columns} | xargs)" 'replace merge id'
    assert_refused "'staging_to_target'" put job.xml "$(sed 's|log_level|staging_to_target|g' "$FIXTURES/job.xml")"
}

test_a_copy_that_is_no_longer_partial_is_no_merge() {
    make_site
    cd jobs/nightly
    # write_tables RULES: what the table d.t has, beside d.u.
    write_tables() {
        echo "<dmCreate><overwrite_existing_objects>true</overwrite_existing_objects>
            <database selection='unselected'><name>d</name>
            <table selection='included'><name>t</name>$1</table>
            <table selection='included'><name>u</name></table></database></dmCreate>" >job.xml
    }
    write_tables '<sql_where_clause>WHERE a</sql_where_clause><key_columns><key_column>id</key_column></key_columns>'
    echo merge >objects/d.u/mode
    assert_reads objects/d.t/mode merge
    write_tables ''
    assert_equal "$(cat objects/d.{t,u}/mode | xargs)" 'auto merge'
}

test_a_document_is_taken_whole_or_not_at_all() {
    make_site
    rows 5 >jobs/nightly/objects.csv
    local before job=jobs/nightly
    before=$(cat site.json)
    # refused FILE TEXT <INPUT
    refused() {
        assert_refused "$2" cp /dev/stdin "$1"
        assert_reads site.json "$before"
    }
    refused $job/objects.csv 'line 30001, column 2' < <(rows 30000 && echo a.b,big)
    refused $job/objects.csv 'line 2, column 2' <<<$'name;size\na.b;1.234 GB'
    refused $job/objects.csv 'not UTF-8' <<<$'a.b,1\na.caf\xe9,2'
    refused $job/job.json 'line 2, column' <<<$'{"retries": 1,\n"data_stream": 4}'
    refused $job/job.json 'line ' <<<'{"retries": 1, "objects": ['
    refused $job/job.xml 'line ' < <(head -n -1 "$FIXTURES/job.xml")
    refused systems/dr/system.json 'belongs to the system prod' <<<'{"amps": 1, "aliases": ["prod"]}'
    refused site.json 'belongs to the system' <<<'{"jobs": {"new": {}}, "systems": {"a": {}, "A": {}}}'

    # Here the document has been stored by the time that more arrives.
    assert_fails '' eval "{ cat '$FIXTURES/site.json' && [[ -d jobs/own ]] && echo more; } >site.json"
    assert_contains "$(tail -n 1 errors)" 'site.json: line '
    assert_fails '' eval "{ rows 30000 other && echo a.b,big; } >$job/objects.csv"
    assert_contains "$(tail -n 1 errors)" 'line 30001'
    assert_reads site.json "$before"
    [[ ! -e jobs/own && ! -e slots/own ]]
    kill_dmfs
    mount_dmfs
    assert_reads site.json "$before"
}

test_passwords_go_nowhere() {
    make_site
    local secret=made-up-secret value file
    cp "$FIXTURES/job.xml" jobs/nightly/job.xml
    for value in "postgresql://me:$secret@host/db" "host=db password=$secret" "tdp/me,$secret" \
        "postgresql://u@corp:$secret@host/db" "oauth_client_secret=$secret" "scram_client_key=$secret" \
        "host:1025/u,$secret" "db.example:5432:shop:me:$secret"; do
        assert_fails '' mkdir "jobs/$value"
        assert_fails '' mkdir "jobs/nightly/objects/$value"
        assert_fails '' put jobs/nightly/ctl "$value"
        assert_fails '' cp <(echo "$value") jobs/nightly/objects.csv
        for file in systems/dr/{address,user,aliases,maps} jobs/nightly/{source,target_charset} agents/local/host; do
            assert_refused password put "$file" "$value"
        done
        assert_fails '' put systems/dr/amps "$value"
        assert_fails '' put systems/dr/system.json "{\"address\": \"$value\"}"
        assert_fails '' put site.json "{\"systems\": {\"$value\": {}}}"
    done
    assert_fails '' put systems/dr/user "me,$secret"
    assert_fails '' put systems/dr/system.json "{\"password\": \"$secret\"}"
    assert_fails '' put systems/dr/system.json "{\"password\": $secret}"
    assert_fails '' mkdir "systems/me:$secret@host"
    assert_fails '' put "systems/dr/password=$secret" 1
    assert_fails '' tee jobs/nightly/job.xml <<<"<dmCreate><source_password>$secret&</dmCreate>"
    assert_fails '' put jobs/nightly/job.xml "<dmCreate><source_password>a<$secret</source_password></dmCreate>"
    assert_fails '' put jobs/nightly/job.xml "<dmCreate><source_password>a&$secret;</source_password></dmCreate>"
    assert_fails '' cp "$FIXTURES/job.xml" jobs/nightly/objects.csv
    assert_fails '' cp "$FIXTURES/job.xml" jobs/nightly/job.json
    printf 'name,size,password\na.b,1,%s\n' "$secret" >jobs/nightly/objects.csv
    assert_equal "$(grep -ars -- "$secret" . "$STATE" "$WORK/daemon.log")" ''
}

test_a_stored_password_is_withheld() {
    make_site
    make_mover quoter <<'END'
echo "cannot reach $DMFS_TARGET"
exit 1
END
    echo quoter >jobs/nightly/mover
    echo a.b,1 >jobs/nightly/objects.csv
    echo host:1025/u.made-up-secret >systems/dr/address
    printf 'vip\nsome_secret.made-up-secret\n' >systems/prod/aliases
    mkdir jobs/some_secret.made-up-secret
    echo start >jobs/nightly/ctl
    wait_for reads jobs/nightly/state failed
    assert_contains "$(cat jobs/nightly/{log,status})" made-up-secret
    unmount_dmfs
    # These are now the values that dmfs once took, before it had an audit.
    LC_ALL=C sed -i 's/u\.made-up/u,made-up/g; s/secret\.made-up/secret=made-up/g' "$STATE/state.db"

    mount_dmfs
    assert_equal "$(grep -rs --exclude=audit made-up-secret .)" ''
    assert_contains "$(cat jobs/nightly/log)" 'cannot reach'
    assert_contains "$(cat systems/dr/address)" .invalid
    assert_equal "$(cat systems/prod/aliases systems/dr/amps jobs/nightly/state | xargs)" 'vip 40 failed'
    cp site.json "$WORK/saved.json"
    cp "$WORK/saved.json" site.json
    cmp site.json "$WORK/saved.json"
}

test_job_xml_follows_a_systems_user() {
    make_site
    exec 3<jobs/nightly/job.xml
    echo mover >systems/prod/user
    assert_contains "$(cat jobs/nightly/job.xml)" '<source_user>mover</source_user>'
    assert_equal "$(stat -c %s jobs/nightly/job.xml)" "$(wc -c < <(cat jobs/nightly/job.xml))"
}

run_tests "$@"
