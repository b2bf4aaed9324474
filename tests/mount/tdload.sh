#!/bin/bash
# The tdload mover, against a stand-in for Teradata's tools.
# shellcheck source=tests/mount/lib.sh
. "$(dirname "$0")/lib.sh"

before_mount() {
    export STAND_IN=$WORK/stand-in PATH=$WORK/bin:$PATH TMPDIR=$WORK/tmp
    mkdir "$STAND_IN" "$WORK/bin" "$TMPDIR"
    ln -s "$TESTS/mount/teradata-stand-in" "$WORK/bin/tdload"
    ln -s "$TESTS/mount/teradata-stand-in" "$WORK/bin/bteq"
}

ORDERS=objects/sales.orders

# on SYSTEM SQL: prints the rows on one line, sorted.
on() {
    printf '%s\n' ".LOGON $1/dba,\$tdwallet(dmfs_$1_dba)" '.SET WIDTH 9999' '.EXPORT REPORT FILE = rows' "$2" \
        '.IF ERRORCODE <> 0 THEN .QUIT 8' | (cd "$WORK" && : >rows && bteq >/dev/null) ||
        fail "this failed on $1: $2"
    tail -n +3 "$WORK/rows" | sed 's/ *$//' | sort | paste -sd ,
}

assert_orders() { assert_equal "$(on dr 'SELECT * FROM sales.orders;')" "$1"; }
assert_tables() { assert_equal "$(on dr 'SELECT TableName FROM DBC.TablesV;')" "$1"; }

# define SYSTEM KIND REST [ROWS]: sales.orders anew.
define() {
    on "$1" "DROP TABLE sales.orders;
CREATE $2 TABLE sales.orders $3;${4:+
INSERT INTO sales.orders VALUES $4;}" >/dev/null
}

COLUMNS_OF_ORDERS='(n INTEGER, city VARCHAR(20))'

# Both systems have an empty sales.orders.
make_orders() {
    local system
    for system in prod dr; do
        mkdir "$STAND_IN/$system"
        touch "$STAND_IN/$system"/{sales,'my db'}
        on "$system" "CREATE MULTISET TABLE sales.orders $COLUMNS_OF_ORDERS PRIMARY INDEX (n);"
    done
    make_site
    echo reader >systems/prod/user
    echo writer >systems/dr/user
    cd jobs/nightly || exit
    mkdir "$ORDERS"
    echo 120G >"$ORDERS/size"
}

# make_night MODE: the source has new rows, and the target has old ones and a unique secondary index.
make_night() {
    make_orders
    on prod "INSERT INTO sales.orders VALUES (1, 'Oslo'), (2, 'Rome'), (3, 'Bern');"
    define dr SET "$COLUMNS_OF_ORDERS UNIQUE PRIMARY INDEX (n) UNIQUE INDEX (city)" "(2, 'Riga'), (9, 'Kyiv')"
    echo "$1" >mode
}
OLD='2 Riga,9 Kyiv' NEW='1 Oslo,2 Rome,3 Bern'

assert_completes() {
    echo start >ctl
    cat wait >/dev/null || fail "$(cat status log)"
}

# assert_fails_with TEXT
assert_fails_with() {
    echo start >ctl
    assert_fails failed cat wait
    assert_contains "$(<"$ORDERS/error")" "$1"
}

assert_never_starts_tdload() {
    rm -f "$STAND_IN/tdload.input"
    assert_fails_with "$1"
    [[ ! -e $STAND_IN/tdload.input ]] || fail 'tdload was run'
}

# plays STATUS [LINE...]
plays() {
    echo "$1" >"$STAND_IN/tdload.status"
    printf '%s\n' "${@:2}" >"$STAND_IN/tdload.output"
}

# plays_counts STATUS EXPORTED APPLIED REJECTED DUPLICATES
plays_counts() {
    plays "$1" "\$EXPORT: Total Rows Exported:  $2" "\$LOAD: Total Rows Applied:            $3" \
        "\$LOAD: Total Rows in Error Table 1:   0" "\$LOAD: Total Rows in Error Table 2:   $4" \
        "\$LOAD: Total Duplicate Rows:          $5"
}

test_the_plan_reaches_tdload_in_a_private_file() {
    make_orders
    assert_completes
    assert_reads "$STAND_IN/tdload.input" "SourceMaxDecimalDigits = 38,
SourceMaxSessions = 37,
SourceInstances = 8,
SourceTdpId = 'prod',
SourceUserName = 'reader',
SourceUserPassword = '\$tdwallet(dmfs_prod_reader)',
SourceWorkingDatabase = 'sales',
SourceTable = 'orders',
TargetMaxSessions = 33,
TargetInstances = 8,
TargetTdpId = 'dr',
TargetUserName = 'writer',
TargetUserPassword = '\$tdwallet(dmfs_dr_writer)',
TargetWorkingDatabase = 'sales',
TargetTable = 'orders',
UpdateTraceLevel = 'None'"
    assert_reads "$STAND_IN/tdload.modes" $'600\n700'
    [[ $(xargs <"$STAND_IN/tdload.arguments") == "-j $TMPDIR/"*" -c UTF8 dmfs_"* ]]
    assert_equal "$(ls -A "$TMPDIR")" ''
}

test_the_planned_operator_is_forced() {
    make_orders
    echo no >multiset
    assert_completes
    assert_equal "$(grep TraceLevel "$STAND_IN/tdload.input")" "LoadTraceLevel = 'None'"
    echo yes >target_indexed
    assert_completes
    assert_equal "$(grep TraceLevel "$STAND_IN/tdload.input")" "StreamTraceLevel = 'None'"
}

test_a_restricted_operator_without_a_slot_is_stopped() {
    make_orders
    echo yes >target_indexed
    plays 0 "\$UPDATE: connecting sessions"
    touch "$STAND_IN/tdload.hangs"
    assert_fails_with 'needs a load slot'
    is_gone "$(<"$STAND_IN/tdload.pid")"
}

test_names_and_where_stay_text() {
    make_orders
    printf '%s\n' "city = 'O''Hare;)' -- it's windy" 'AND /* ( */ (n > 1)' >"$ORDERS/where"
    local target="\"my db\".\"it's \"\"new\"\"\""
    echo "$target" >"$ORDERS/target_name"
    on dr "CREATE SET TABLE $target $COLUMNS_OF_ORDERS;"
    on prod "INSERT INTO sales.orders VALUES (1, 'O''Hare;)'), (2, 'O''Hare;)'), (3, 'Midway');"
    assert_completes
    assert_equal "$(on dr "SELECT * FROM $target;")" "2 O'Hare;)"
    local variables where
    variables=$(<"$STAND_IN/tdload.input")
    assert_contains "$variables" \
        "SourceSelectStmt = 'SELECT * FROM \"sales\".\"orders\" WHERE (city = ''O''''Hare;)''   AND   (n > 1));',"
    assert_contains "$variables" "TargetTable = '\"it''s \"\"new\"\"\"',"
    assert_lacks "$variables" SourceTable
    for where in '1=1; DELETE FROM t' '1=1) OR (1=1' "a = 'open" '1=1 /*' '(1=1' $'a = \'\n.OS id\n\''; do
        echo "$where" >"$ORDERS/where"
        assert_never_starts_tdload 'where must be one condition'
    done
    echo "city = 'Köln'" >"$ORDERS/where"
    assert_never_starts_tdload 'printable ASCII'
}

test_settings_that_tdload_cannot_honour() {
    make_orders
    echo checksum >verify
    assert_never_starts_tdload 'takes no checksum'
    echo rows >verify
    echo append >mode
    echo UTF16 >source_charset
    echo UTF8 >target_charset
    assert_never_starts_tdload 'one character set'
    echo auto >target_charset
    assert_completes
    assert_contains "$(xargs <"$STAND_IN/tdload.arguments")" '-c UTF16'
    echo ASCII >source_charset
    assert_completes
    define prod SET '(n INTEGER, city VARCHAR(20) CHARACTER SET UNICODE)'
    assert_never_starts_tdload 'the column city may have characters that ASCII would replace'
    on prod 'DROP TABLE sales.orders;'
    assert_never_starts_tdload 'the source has no such table'
    echo 'writer) x' >"$MNT/systems/dr/user"
    assert_never_starts_tdload 'may hold only letters'
    echo auto >"$MNT/systems/dr/user"
    assert_never_starts_tdload "needs the target system's user"
}

test_load_needs_an_empty_target_and_append_does_not() {
    make_orders
    on prod "INSERT INTO sales.orders VALUES (1, 'Oslo');"
    assert_completes
    assert_never_starts_tdload 'has rows, and mode load expects none'
    echo append >mode
    mv "$STAND_IN"/{dr,away}
    assert_never_starts_tdload 'target: bteq ended with status 8: Failure 8017'
    mv "$STAND_IN"/{away,dr}
    echo restart >ctl
    assert_reads wait completed
    assert_orders '1 Oslo,1 Oslo'
}

test_reserved_words_are_quoted() {
    make_orders
    on prod $'CREATE SET TABLE sales."Order" ("select" INTEGER, "a|b" INTEGER) UNIQUE PRIMARY INDEX ("select");
INSERT INTO sales."Order" VALUES (1, 2);'
    echo sales.Order >objects.csv
    for mode in load append merge; do
        echo "$mode" >mode
        assert_completes
        assert_equal "$(on dr 'SELECT * FROM sales."Order";')" '1 2'
        on dr 'DELETE FROM sales."Order";'
    done
}

test_replace_goes_through_a_stage() {
    make_night replace
    local setting
    for setting in multiset=auto multiset=no target_indexed=yes; do # each operator
        echo "${setting#*=}" >"${setting%=*}"
        on dr "INSERT INTO sales.orders VALUES (8, 'Graz');"
        assert_completes
        assert_orders "$NEW"
        assert_tables orders
    done
    assert_equal "$(jq .rows status.json)" 3
    echo 'n > 3' >"$ORDERS/where"
    assert_completes
    assert_orders ''
}

test_a_failed_replace_leaves_the_table_and_is_retried() {
    make_night replace
    echo 1 >retries
    plays 12 "\$UPDATE: entering Application Phase"
    assert_fails_with 'tdload ended with status 12'
    assert_equal "$(jq '.tasks[0].attempts' status.json) $(ls -A "$TMPDIR")" '2 '
    assert_orders "$OLD"
    assert_tables orders

    echo 0 >retries
    plays_counts 0 4 4 0 0
    assert_fails_with 'the source has 4 rows, but the stage has 3'
    rm "$STAND_IN/tdload.output"
    on prod "INSERT INTO sales.orders VALUES (4, 'Oslo');"
    assert_fails_with 'publishing failed: target: bteq ended with status 8: Failure 2801'
    assert_orders "$OLD"
    assert_tables orders
}

test_without_counts_from_tdload_the_source_is_counted() {
    make_night replace
    echo 'n < 3' >"$ORDERS/where"
    plays 0 'Job completed'
    assert_completes
    assert_orders '1 Oslo,2 Rome'
    assert_equal "$(jq .rows status.json)" 2
}

test_without_counts_from_tdload_the_table_must_grow_by_the_sources_rows() {
    make_night append
    define dr MULTISET '(n INTEGER, city VARCHAR(20) NOT NULL) PRIMARY INDEX (n)' "(9, 'Kyiv')"
    plays 0 'Job completed'
    assert_completes
    assert_equal "$(jq .rows status.json)" 3
    on prod 'INSERT INTO sales.orders VALUES (4, NULL);'
    assert_fails_with 'the source has 4 rows, but the target has gained 3'
}

test_two_addresses_of_one_system_copy_no_table_onto_itself() {
    make_night replace
    ln -s prod "$STAND_IN/twin"
    echo twin >"$MNT/systems/dr/address"
    echo 'n = 1' >"$ORDERS/where"
    echo sales.ORDERS >"$ORDERS/target_name"
    assert_never_starts_tdload 'are one system'
    assert_equal "$(on prod 'SELECT * FROM sales.orders;')" "$NEW"
    echo sales.first >"$ORDERS/target_name"
    assert_completes
    assert_equal "$(on prod 'SELECT TableName FROM DBC.TablesV;')" first,orders
    on prod 'CREATE VIEW sales.late AS SELECT * FROM orders WHERE n > 2;'
    printf 'name,type,target_name\nsales.late,view,sales.orders\n' >objects.csv
    ORDERS=objects/sales.late
    assert_never_starts_tdload 'the view may read the very table'
}

test_duplicate_rows_arrive_or_fail() {
    make_orders
    echo replace >mode
    on prod "INSERT INTO sales.orders VALUES (1, 'Oslo'), (1, 'Oslo');"
    assert_completes
    assert_orders '1 Oslo,1 Oslo'
    define dr SET "$COLUMNS_OF_ORDERS PRIMARY INDEX (n)" "(9, 'Kyiv')"
    assert_fails_with 'Duplicate row error'
    echo no >multiset
    assert_fails_with 'dropped 1 duplicate rows'
    assert_orders '9 Kyiv'
}

test_error_tables_stay_until_the_next_attempt() {
    make_night replace
    define dr MULTISET '(n INTEGER, city VARCHAR(20) NOT NULL) NO PRIMARY INDEX'
    on prod 'INSERT INTO sales.orders VALUES (4, NULL);'
    assert_fails_with 'rejected 1 rows'
    assert_tables "$(grep -o 'dmfs_\w*_ET' log),orders"
    echo 'city IS NOT NULL' >"$ORDERS/where"
    assert_completes
    assert_orders "$NEW"
    assert_tables orders
}

test_a_lost_publication_is_whole_and_can_be_repeated() {
    make_night merge
    echo 'before INSERT INTO' >"$STAND_IN/bteq.dies"
    assert_fails_with 'or wholly new if only the answer was lost'
    assert_orders "$OLD"
    echo 'after INSERT INTO' >"$STAND_IN/bteq.dies"
    assert_fails_with 'or wholly new if only the answer was lost'
    assert_orders "$NEW,9 Kyiv"
    echo restart >ctl
    assert_reads wait completed
    assert_orders "$NEW,9 Kyiv"
}

test_a_stage_is_dropped_after_a_stop_or_by_the_next_run() {
    make_night replace
    touch "$STAND_IN/tdload.hangs"
    echo start >ctl
    wait_for test -s "$STAND_IN/tdload.pid"
    echo stop >ctl
    assert_fails cancelled cat wait
    assert_orders "$OLD"
    assert_tables orders

    rm "$STAND_IN/tdload.hangs"
    echo 'before DROP TABLE' >"$STAND_IN/bteq.dies"
    assert_completes
    assert_contains "$(<log)" 'may stay until the next attempt'
    local left
    left=$(on dr 'SELECT TableName FROM DBC.TablesV;')
    assert_contains "$left" dmfs_
    # Another job may be using its own.
    make_job other
    echo replace >../other/mode
    echo sales.orders >../other/objects.csv
    (cd ../other && assert_completes)
    assert_tables "$left"
    assert_completes
    assert_tables orders
}

test_merge_takes_the_given_key_or_the_tables_own() {
    make_night merge
    echo 'n > 1' >"$ORDERS/where"
    assert_completes
    assert_orders '2 Rome,3 Bern,9 Kyiv'
    assert_equal "$(jq .rows status.json)" 2

    # Teradata's MERGE would refuse these keys, which lack the primary index.
    define dr MULTISET '(n INTEGER, city VARCHAR(20) NOT NULL, PRIMARY KEY (city)) PRIMARY INDEX (n)' \
        "(7, 'Rome'), (3, 'Kyiv')"
    assert_completes
    assert_orders '2 Rome,3 Bern,3 Kyiv'
    define dr MULTISET "$COLUMNS_OF_ORDERS NO PRIMARY INDEX" "(7, 'Rome'), (3, 'Bern')"
    assert_never_starts_tdload 'merge needs a key'
    echo town >"$ORDERS/key_columns"
    assert_never_starts_tdload "names 'town', which is no column"
    printf 'N\ncity\n' >"$ORDERS/key_columns"
    assert_completes
    assert_orders '2 Rome,3 Bern,7 Rome'
}

test_merge_refuses_a_null_or_repeated_key() {
    make_night merge
    on prod "INSERT INTO sales.orders VALUES (NULL, 'Lima'), (3, 'Pisa');"
    assert_fails_with 'rows with one in the key (n): 1'
    echo 'n > 0' >"$ORDERS/where"
    assert_fails_with 'values of the key (n) that repeat: 1'
    assert_orders "$OLD"
    assert_tables orders
}

test_a_missing_table_appears_whole_or_not_at_all() {
    make_orders
    on prod 'CREATE SET TABLE sales.cities (city VARCHAR(20));'
    define prod SET ",NO FALLBACK ,
     WITH JOURNAL TABLE = sales.journal1 ,
     NO BEFORE JOURNAL,
     DUAL AFTER JOURNAL,
     CHECKSUM = DEFAULT,
     MAP = OneAmp COLOCATE USING sales_orders
     (
      n INTEGER NOT NULL GENERATED ALWAYS AS IDENTITY,
      city VARCHAR(20) DEFAULT ', FOREIGN KEY (a) REFERENCES b; GENERATED ALWAYS AS IDENTITY',
CONSTRAINT known FOREIGN KEY ( city ) REFERENCES WITH NO CHECK OPTION sales.cities ( city ))
UNIQUE PRIMARY INDEX ( n )
UNIQUE INDEX ( city )" "(1, 'Oslo'), (2, 'Rome'), (3, 'Bern')"
    on dr 'DROP TABLE sales.orders;'
    echo append >mode
    plays 12 "\$UPDATE: entering Application Phase"
    assert_fails_with 'status 12'
    assert_tables ''
    rm "$STAND_IN"/tdload.{status,output}
    echo restart >ctl
    assert_reads wait completed
    assert_orders "$NEW"
    assert_tables orders
    assert_equal "$(on dr 'SHOW TABLE sales.orders;' | tr -s ' ')" "CREATE SET TABLE \"sales\".\"orders\" \
,NO FALLBACK , CHECKSUM = DEFAULT ( n INTEGER NOT NULL GENERATED BY DEFAULT AS IDENTITY (START WITH 4 ), \
city VARCHAR(20) DEFAULT ', FOREIGN KEY (a) REFERENCES b; GENERATED ALWAYS AS IDENTITY') \
UNIQUE PRIMARY INDEX ( n ) UNIQUE INDEX ( city );"
    assert_contains "$(<log)" "lacks the source's foreign keys"

    # Were this repeated, the rows would be there twice.
    on dr 'DROP TABLE sales.orders;'
    echo 'after COMMIT' >"$STAND_IN/bteq.dies"
    echo 1 >retries
    assert_fails_with 'it may have appended rows'
}

test_a_missing_table_lies_in_the_target_map() {
    make_night load
    on dr 'DROP TABLE sales.orders;'
    echo 'Few AMPs 4' >"$MNT/systems/dr/maps"
    echo 'Few AMPs' >"$ORDERS/target_map"
    assert_completes
    assert_orders "$NEW"
    assert_contains "$(on dr 'SHOW TABLE sales.orders;')" '"orders", MAP = "Few AMPs"'
}

# assert_numbering SOURCES_PARAMETERS ROWS TARGETS_PARAMETERS
assert_numbering() {
    define prod MULTISET "(n INTEGER GENERATED BY DEFAULT AS IDENTITY ($1)) PRIMARY INDEX (n)" "$2"
    on dr 'DROP TABLE sales.orders;'
    assert_completes
    assert_contains "$(on dr 'SHOW TABLE sales.orders;' | tr -s ' ')" "AS IDENTITY ($3)"
    assert_tables orders
}

test_a_missing_tables_identity_goes_on_after_the_rows() {
    make_orders
    local rest='INCREMENT BY 10 MINVALUE -999 MAXVALUE 999 NO CYCLE'
    assert_numbering "START WITH 5 $rest" '(5), (25), (31), (5000)' "START WITH 35 $rest"
    assert_numbering "START WITH 5 $rest" '' "START WITH 5 $rest"
    assert_numbering 'START WITH -1 INCREMENT BY -2' '(-1), (-7), (8)' 'START WITH -9 INCREMENT BY -2'
    assert_numbering 'START WITH 1 MAXVALUE 3 CYCLE' '(1), (3)' 'START WITH 1 MAXVALUE 3 CYCLE'
}

test_a_failure_says_if_it_has_left_rows() {
    make_night load
    local warning='the table keeps any rows that have arrived'
    define dr MULTISET "$COLUMNS_OF_ORDERS PRIMARY INDEX (n)"
    plays_counts 0 4 3 1 0
    assert_fails_with "$warning: the target rejected 1 rows"
    assert_orders "$NEW"

    on dr 'DELETE FROM sales.orders;'
    echo tptapi_stream >force_utility
    plays 12 'Job terminated'
    assert_fails_with "$warning: tdload ended with status 12"
    assert_orders '1 Oslo'
    echo replace >mode
    assert_fails_with 'status 12'
    [[ $(<"$ORDERS/error") != *"$warning"* ]] || fail 'a stage leaves no rows'
}

test_a_view_is_copied_into_a_table_that_exists() {
    make_night replace
    on prod 'CREATE VIEW sales.late AS SELECT * FROM orders WHERE n > 2;'
    printf 'name,type\nsales.late,view\n' >objects.csv
    ORDERS=objects/sales.late
    assert_never_starts_tdload 'the target table is missing and cannot be made'
    echo sales.orders >"$ORDERS/target_name"
    assert_completes
    assert_orders '3 Bern'
    define dr SET '(n INTEGER, city VARCHAR(2))'
    assert_never_starts_tdload 'the column city has a length'
    echo 'before ColumnsQV' >"$STAND_IN/bteq.dies"
    assert_never_starts_tdload DisableQVCI
}

test_a_column_that_would_change_values_is_refused() {
    make_orders
    local from to text
    while IFS='|' read -r from to text; do
        define prod SET "($from)"
        define dr SET "($to)"
        if [[ $text ]]; then assert_never_starts_tdload "$text"; else assert_completes; fi
    done <<'END'
a INTEGER, b CHAR(5), c DECIMAL(9,2)|A BIGINT, b CHAR(5) CHARACTER SET UNICODE, c DECIMAL(12,3)|
a INTEGER, b INTEGER|b INTEGER, a INTEGER|column 1 is a on the source and b on the target
a INTEGER|a INTEGER, b INTEGER|the same columns
a VARCHAR(8)|a VARCHAR(5) CHARACTER SET UNICODE|the column a has a length
a BYTE(4)|a BYTE(8)|the column a has a length
a CHAR(2) CHARACTER SET UNICODE|a CHAR(9)|another character set
a CHAR(2)|a CHAR(2) UPPERCASE|is UPPERCASE
a CHAR(2)|a CHAR(2) CASESPECIFIC UPPERCASE|is UPPERCASE
a PERIOD(DATE)|a PERIOD(DATE) AS VALIDTIME|the target's table is temporal
a DECIMAL(9,2)|a DECIMAL(18,1)|fewer decimal places
a TIMESTAMP(6)|a DATE|another type
a INTEGER|a INTEGER GENERATED ALWAYS AS IDENTITY|GENERATED ALWAYS
END
}

test_rejected_or_dropped_rows_fail() {
    make_orders
    plays_counts 0 10 7 3 0
    assert_fails_with 'rejected 3 rows'
    plays_counts 4 10 8 0 2
    assert_fails_with 'dropped 2 duplicate rows'
    plays_counts 0 10 9 0 0
    assert_fails_with 'gave 10 rows, but the target took 9'
    plays 0 "\$EXPORT: Total Rows Exported: 10" "\$UPDATE: Rows Inserted: 6"
    assert_fails_with 'gave 10 rows, but the target took 6'
}

test_each_exit_status() {
    make_orders
    plays_counts 4 10 10 0 0
    assert_completes
    assert_contains "$(<log)" 'Total Rows Applied'
    assert_equal "$(jq .rows status.json)" 10
    plays 4
    assert_fails_with 'ended with warnings'
    plays 8
    assert_fails_with 'status 8'
    plays 12 "\$DDL: TPT10508: RDBMS error 3807: Object 'orders_ET' does not exist." \
        "\$DDL: TPT18046: Error is ignored as requested in ErrorList" \
        "\$UPDATE: TPT10508: RDBMS error 2633: Too many load/unload tasks running" 'Job terminated'
    assert_fails_with 'error 2633: Too many load/unload tasks running; the target runs too many'
}

test_a_job_that_broke_off_while_applying_is_left_for_teradata_to_finish() {
    make_orders
    echo 2 >retries
    plays 12 "\$UPDATE: entering Acquisition Phase"
    assert_fails_with 'in its acquisition phase'
    assert_equal "$(jq '.tasks[0].attempts' status.json) $(ls -A "$TMPDIR")" '3 '

    plays 12 "\$UPDATE: entering Acquisition Phase" "\$UPDATE: entering Application Phase"
    assert_fails_with 'in its application phase'
    assert_equal "$(jq '.tasks[0].attempts' status.json)" 1
    assert_contains "$(<"$ORDERS/error")" "with: tdload $(xargs <"$STAND_IN/tdload.arguments");"
    cmp "$TMPDIR"/*/variables "$STAND_IN/tdload.input"
    rm "$STAND_IN/tdload.input"
    echo restart >ctl
    assert_fails failed cat wait
    [[ ! -e $STAND_IN/tdload.input ]]
}

test_an_append_is_retried_only_if_it_was_turned_away() {
    make_orders
    echo append >mode
    echo 1 >retries
    local refusal="\$UPDATE: TPT10508: RDBMS error 2633: Too many load/unload tasks running"
    plays 12 "$refusal"
    assert_fails_with 'error 2633'
    assert_equal "$(jq '.tasks[0].attempts' status.json)" 2
    plays 12 "\$UPDATE: entering Acquisition Phase" "$refusal"
    assert_fails_with 'it may have appended rows'
    plays 12 'Job terminated'
    assert_fails_with 'it may have appended rows'
}

test_a_timeout_while_applying_is_not_retried() {
    make_orders
    echo 2 | tee retries >timeout
    plays 0 "\$UPDATE: entering Application Phase"
    touch "$STAND_IN/tdload.hangs"
    assert_fails_with 'in its application phase'
    assert_equal "$(jq '.tasks[0].attempts' status.json)" 1
}

test_stop_ends_tdload_and_removes_its_files() {
    make_orders
    touch "$STAND_IN/tdload.hangs"
    echo start >ctl
    wait_for test -s "$STAND_IN/tdload.pid"
    echo stop >ctl
    assert_fails cancelled cat wait
    is_gone "$(<"$STAND_IN/tdload.pid")"
    assert_equal "$(ls -A "$TMPDIR")" ''
}

run_tests "$@"
