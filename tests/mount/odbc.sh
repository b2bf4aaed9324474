#!/bin/bash
# The ODBC mover between MariaDB, SQLite and PostgreSQL: modes, names, conditions, views and keys.
# shellcheck source=tests/mount/odbc-lib.sh
. "$(dirname "$0")/odbc-lib.sh"

# Each engine is read and written, and so is each way of reaching PostgreSQL.
PAIRS=(maria:pg pg:maria2 lite:pgodbc pgodbc:lite2)

# each_pair FUNCTION: calls it with a source and a target. No system is both.
each_pair() {
    make_systems
    local pair
    for pair in "${PAIRS[@]}"; do
        echo "$pair"
        # PostgreSQL is a source once and a target once.
        on pg 'DROP SCHEMA public CASCADE; CREATE SCHEMA public' 2>/dev/null
        on pgodbc 'DROP SCHEMA public CASCADE; CREATE SCHEMA public' 2>/dev/null
        echo load >mode
        "$1" "${pair%:*}" "${pair#*:}"
    done
}

PEOPLE='CREATE TABLE people (id int PRIMARY KEY, name varchar(20) NOT NULL, born date)'
ALL='SELECT * FROM people ORDER BY id'

every_mode() {
    on "$1" "$PEOPLE; INSERT INTO people VALUES (1, 'Ann', '1990-01-31'), (2, '', NULL)"
    from_to "$1" "$2" people
    run_job completed
    assert_on "$2" "$ALL" $'1|Ann|1990-01-31\n2||'
    assert_written "$(database_of "$1").people" 2
    assert_fails '' on "$2" "INSERT INTO people VALUES (1, 'again', NULL)"
    assert_fails '' on "$2" 'INSERT INTO people VALUES (7, NULL, NULL)'
    assert_failure people 'has rows, and mode load expects none'

    on "$1" "UPDATE people SET name = 'Anna' WHERE id = 1; INSERT INTO people VALUES (3, 'Cy', NULL)"
    echo append >mode
    assert_failure people
    assert_on "$2" "$ALL" $'1|Ann|1990-01-31\n2||'
    echo 'id > 2' >"$(object people)/where"
    run_job completed
    assert_on "$2" "$ALL" $'1|Ann|1990-01-31\n2||\n3|Cy|'

    on "$1" "UPDATE people SET name = 'Bo' WHERE id = 2; INSERT INTO people VALUES (4, 'Di', NULL)"
    on "$2" "ALTER TABLE people ADD own int DEFAULT 5; UPDATE people SET own = 6"
    echo merge >mode
    echo 'id IN (1, 4)' >"$(object people)/where"
    run_job completed
    run_job completed
    assert_on "$2" "$ALL" $'1|Anna|1990-01-31|6\n2|||6\n3|Cy||6\n4|Di||5'

    echo replace >mode
    echo "name <> 'Anna'" >"$(object people)/where"
    run_job completed
    assert_on "$2" "$ALL" $'2|Bo||5\n3|Cy||5\n4|Di||5'
}
test_every_mode_in_each_direction() { each_pair every_mode; }

bad_merges() {
    local table='CREATE TABLE things (code varchar(9), size int)'
    on "$1" "$table; INSERT INTO things VALUES ('a', 1), ('a', 2), (NULL, 3), ('b', 4)"
    on "$2" "$table; INSERT INTO things VALUES ('b', 8), ('b', 9), ('c', 7)"
    from_to "$1" "$2" things
    echo merge >mode
    assert_failure things 'mode merge needs a key'
    echo CODE >"$(object things)/key_columns"
    echo 'size < 3' >"$(object things)/where"
    assert_failure things 'the source gave the same key twice' '(a)'
    echo 'size = 3' >"$(object things)/where"
    assert_failure things 'NULL in the key'
    echo 'size = 4' >"$(object things)/where"
    assert_failure things 'the same key twice' '(b)'
    assert_on "$2" 'SELECT * FROM things ORDER BY size' $'c|7\nb|8\nb|9'
    echo 'size = 1' >"$(object things)/where"
    run_job completed
    assert_on "$2" 'SELECT * FROM things ORDER BY size' $'a|1\nc|7\nb|8\nb|9'
}
test_a_merge_needs_one_row_for_each_key() { each_pair bad_merges; }

views() {
    on "$1" "$PEOPLE; INSERT INTO people VALUES (1, 'Ann', '1990-01-31'), (2, 'Bo', NULL);
        CREATE VIEW masked AS SELECT id, substr(name, 1, 1) AS initial FROM people"
    from_to "$1" "$2" masked
    assert_failure masked 'set its type to view'
    echo view >"$(object masked)/type"
    run_job completed
    assert_on "$2" 'SELECT * FROM masked ORDER BY id' $'1|A\n2|B'
}
test_a_view_is_copied_into_a_table() { each_pair views; }

# quoted SYSTEM NAME
quoted() { if [[ $1 == maria* ]]; then echo "\`${2//\`/\`\`}\`"; else echo "\"${2//\"/\"\"}\""; fi; }

odd_names() {
    local table="it's <table>; {fn x} ? --" column='a"b`c\ %s ü <column>'
    on "$1" "CREATE TABLE $(quoted "$1" "$table") ($(quoted "$1" select) int PRIMARY KEY, $(quoted "$1" "$column") text);
        INSERT INTO $(quoted "$1" "$table") VALUES (1, 'x''); DROP TABLE t; ? {')"
    from_to "$1" "$2"
    echo discover >ctl
    local objects=(objects/*)
    assert_equal "${#objects[@]}" 1
    echo "$(database_of "$2").\"new ${table//\"/\"\"}\"" >"${objects[0]}/target_name"
    local mode
    for mode in load merge replace; do
        echo $mode >mode
        run_job completed
        assert_on "$2" "SELECT $(quoted "$2" "$column") FROM $(quoted "$2" "new $table")" "x'); DROP TABLE t; ? {"
    done
}
test_names_and_values_stay_text() { each_pair odd_names; }

test_a_condition_stays_a_condition() {
    make_systems
    local source where
    for source in maria lite pgodbc; do
        on $source "$PEOPLE; INSERT INTO people VALUES (1, 'a;(?', NULL), (2, 'b', NULL)"
        from_to $source lite2 people
        echo replace >mode
        for where in '1 = 1; DELETE FROM people' "1 = 1) UNION SELECT 9, 'x', NULL FROM people WHERE (1 = 1" \
            '1 = 1 /* ( */ ) OR ( /* ) */ 1 = 1' "name = 'a\\') OR (1 = 1'" 'nothing = 1'; do
            echo "$where" >"$(object people)/where"
            assert_failure people 'where: '
        done
        echo "name = 'a;(?'" >"$(object people)/where"
        run_job completed
        assert_on lite2 'SELECT id FROM people' 1
        assert_on $source 'SELECT count(*) FROM people' 2
    done
}

SHOP='CREATE TABLE customers (id int PRIMARY KEY, best int);
    CREATE TABLE orders (id int PRIMARY KEY, customer int, FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE CASCADE);
    CREATE TABLE notes (id int PRIMARY KEY, about int, FOREIGN KEY (about) REFERENCES orders (id) ON DELETE CASCADE);'
SHOP_ROWS='SELECT (SELECT sum(id) FROM customers), (SELECT sum(id) FROM orders), (SELECT sum(id) FROM notes)'

tied_tables() {
    on "$1" "$SHOP INSERT INTO customers VALUES (1, 1), (2, 2); INSERT INTO orders VALUES (10, 1), (20, 2)"
    on "$2" "$SHOP INSERT INTO customers VALUES (7, 0); INSERT INTO orders VALUES (10, 7); INSERT INTO notes VALUES (5, 10)"
    from_to "$1" "$2" orders customers
    echo replace >mode
    echo check >ctl
    assert_contains "$(<findings)" 'published together or not at all'
    run_job completed
    assert_on "$2" "$SHOP_ROWS" '3|30|5'
    assert_written "$(database_of "$1").orders" 2

    on "$1" 'INSERT INTO customers VALUES (4, 0)'
    echo 'id <> 2' >"$(object customers)/where"
    assert_failure orders 'foreign key'
    echo 'id <> 10' >"$(object orders)/where"
    echo 'id > 0' >"$(object customers)/where"
    assert_failure orders 'foreign key'
    assert_on "$2" "$SHOP_ROWS" '3|30|5'
}
test_tied_tables_change_together_and_nothing_cascades() { each_pair tied_tables; }

test_tied_tables_that_cannot_be_staged_arrive_whole_on_any_number_of_streams() {
    make_systems
    on maria "CREATE TABLE parents (id int PRIMARY KEY); CREATE TABLE children (id int PRIMARY KEY, parent int);
        INSERT INTO parents VALUES (1); INSERT INTO children SELECT n, 1 FROM $(series maria 30000)"
    on pg 'CREATE TABLE parents (id int PRIMARY KEY); CREATE TABLE children (id int, parent int REFERENCES parents);
        INSERT INTO children VALUES (0); SET client_min_messages = error; CREATE PUBLICATION everything FOR ALL TABLES'
    from_to maria pg parents children
    echo replace >mode
    echo 4 >data_streams
    run_job completed
    assert_on pg 'SELECT count(*) FROM children' 30000
}

findings() {
    on "$1" "$PEOPLE; CREATE TABLE fine (id int); CREATE TABLE wide (a int, b int); CREATE TABLE filled (a int)"
    on "$2" 'CREATE TABLE wide (a int); CREATE TABLE filled (a int); INSERT INTO filled VALUES (1)'
    from_to "$1" "$2" fine
    echo check >ctl
    from_to "$1" "$2" people fine wide filled absent
    echo 'nothing = 1' >"$(object people)/where"
    assert_fails '' put ctl check
    assert_equal "$(grep -c ^error findings)" 4
    local text
    for text in 'where: ' 'has no column' 'has rows, and mode load' 'does not exist'; do
        assert_contains "$(<findings)" "$text"
    done
    assert_fails '' on "$2" 'SELECT * FROM fine'
}
test_check_finds_what_would_fail_and_changes_nothing() { each_pair findings; }

test_discover_lists_tables_with_their_sizes() {
    make_systems
    local source
    for source in maria lite pgodbc; do
        on $source "CREATE TABLE big (id int PRIMARY KEY, body text); CREATE TABLE small (id int);
            CREATE VIEW seen AS SELECT * FROM small;
            INSERT INTO big SELECT n, '$(printf %0200d 0)' FROM $(series $source 9000)"
        [[ $source != maria ]] || on maria 'ANALYZE TABLE big' >/dev/null
        from_to $source pg
        echo discover >ctl
        assert_equal "$(echo objects/*)" "$(object big) $(object small)"
        (($(<"$(object big)/size") > 1500000)) || fail "$(cat objects.csv)"
        echo discover >"../../systems/$source/ctl"
        assert_contains "$(<"../../systems/$source/tables.csv")" "$(database_of $source).small"
    done
    # With no target_name, a database becomes a schema of its name, and the other way round.
    from_to maria pg
    echo discover >ctl
    run_job completed
    assert_on pg "SELECT count(*) FROM $DB.big" 9000
    assert_on pg "SELECT reltuples FROM pg_class WHERE relname = 'big'" 9000
    on pg "ALTER SCHEMA $DB RENAME TO ${DB}_3"
    from_to pg maria2
    echo discover >ctl
    echo check >ctl
    assert_contains "$(<findings)" "into the database ${DB}_3, although the target's address names ${DB}_2"
    run_job completed
    assert_on maria "SELECT count(*) FROM ${DB}_3.big" 9000
}

test_streams_divide_a_table_only_when_they_are_given() {
    make_systems
    on maria "CREATE TABLE big (word varchar(40), n int, PRIMARY KEY (word, n));
        INSERT INTO big SELECT concat(elt(1 + n % 4, 'a', 'Ä', 'B', '😀'), n % 700), n FROM $(series maria 30000);
        CREATE TABLE heap AS SELECT * FROM big LIMIT 3000"
    on lite "CREATE TABLE big (word PRIMARY KEY, n int);
        INSERT INTO big SELECT CASE n % 4 WHEN 0 THEN NULL WHEN 1 THEN n WHEN 2 THEN n + 0.5 ELSE 'a' || n END, n
        FROM $(series lite 30000)"
    local sums='SELECT count(*), sum(n) FROM big' streams='.tasks[0].data_streams'
    echo 8 | tee ../../systems/{maria,lite,pg,lite2,maria2}/cores >/dev/null
    from_to maria pg big
    echo replace >mode
    echo 100G >"$(object big)/size"
    run_job completed
    assert_equal "$(jq "$streams" status.json)" 1
    assert_contains "$(<log)" 'one stream, as several could not share one snapshot'

    echo 4 >data_streams
    on pg 'DROP TABLE big'
    for _ in missing existing; do
        run_job completed
        assert_equal "$(jq "$streams" status.json)" 4
        assert_on pg "$sums" '30000|450015000'
    done
    assert_contains "$(<log)" 'each with a snapshot of its own'
    from_to maria pg heap
    run_job completed
    assert_contains "$(<log)" 'has no primary key'

    on maria "SET sql_mode = ''; CREATE TABLE days (d date, n int, PRIMARY KEY (d, n));
        INSERT INTO days SELECT if(n < 80, 0, '2020-01-01'), n FROM $(series maria 100)"
    on pg 'CREATE TABLE days (d text, n int)'
    from_to maria pg days
    run_job completed
    assert_on pg 'SELECT count(*) FROM days' 100

    on lite2 'CREATE TABLE big (word, n int)'
    from_to lite lite2 big
    run_job completed
    assert_on lite2 "$sums" '30000|450015000'

    # PostgreSQL's streams share the run's snapshot.
    echo auto >data_streams
    from_to pg maria2 big
    echo 100G >"$(object big)/size"
    run_job completed
    (($(jq "$streams" status.json) > 1)) || fail "$(cat status.json)"
    assert_on maria2 "$sums" '30000|450015000'
}

test_a_target_that_could_not_keep_the_promise_is_refused() {
    make_systems
    on lite 'CREATE TABLE plain (a int); CREATE TABLE hooked (a int); CREATE TABLE computed (a int, b int);
        INSERT INTO plain VALUES (1); INSERT INTO hooked VALUES (1); INSERT INTO computed VALUES (1, 5)'
    on maria 'CREATE TABLE plain (a int) ENGINE = MyISAM; CREATE TABLE computed (a int, b int AS (a + 1));
        CREATE TABLE hooked (a int); CREATE TRIGGER hook BEFORE INSERT ON hooked FOR EACH ROW SET NEW.a = 2'
    from_to lite maria plain hooked computed
    assert_failure plain 'of the kind MyISAM'
    assert_contains "$(<"$(object hooked)/error")" 'has triggers'
    assert_contains "$(<"$(object computed)/error")" 'is generated'

    local versioned='CREATE TABLE v (a int, s timestamp(6) AS ROW START, e timestamp(6) AS ROW END,
        PERIOD FOR system_time (s, e)) WITH SYSTEM VERSIONING'
    on maria "$versioned"
    on maria2 "$versioned"
    from_to maria maria2 v
    assert_failure v 'is generated'

    # A conflict clause would drop a row without an error.
    on lite 'INSERT INTO plain VALUES (1)'
    on lite2 'CREATE TABLE plain (a int UNIQUE ON CONFLICT IGNORE)'
    from_to lite lite2 plain
    echo append >mode
    assert_failure plain 'cannot insert row 2' UNIQUE
    echo checksum >verify
    assert_failure plain 'set verify to rows'
    echo rows >verify
    echo follow >schema
    assert_failure plain 'set schema to create'
}

test_nothing_cascades_from_a_partition_or_a_key_in_another_case() {
    make_systems
    on maria "CREATE TABLE part (n int PRIMARY KEY); CREATE TABLE word (w varchar(5) PRIMARY KEY); INSERT INTO word VALUES ('A')"
    on pgodbc 'CREATE TABLE whole (n int PRIMARY KEY) PARTITION BY RANGE (n); CREATE TABLE part PARTITION OF whole DEFAULT;
        CREATE TABLE child (n int REFERENCES whole ON DELETE CASCADE); INSERT INTO whole VALUES (1); INSERT INTO child VALUES (1)'
    from_to maria pgodbc part
    echo replace >mode
    assert_failure part 'of the kind partitioned'
    assert_on pgodbc 'TABLE child' 1

    on maria2 "CREATE TABLE word (w varchar(5) PRIMARY KEY); INSERT INTO word VALUES ('a');
        CREATE TABLE child (w varchar(5) REFERENCES word (w) ON UPDATE SET NULL); INSERT INTO child VALUES ('a')"
    from_to maria maria2 word
    echo merge >mode
    run_job completed
    assert_on maria2 'SELECT * FROM word, child' 'A|a'
}

test_an_sqlite_database_must_be_a_file_that_keeps_the_rows() {
    make_systems
    on lite 'CREATE TABLE t (a int)'
    from_to lite lite2 t
    echo "DSN=lite2_$DB;Database=:memory:" >../../systems/lite2/address
    assert_failure t 'names no file'
    sqlite3 "$WORK/wide.db" "PRAGMA encoding = 'UTF-16le'; CREATE TABLE t (a int)"
    echo "DSN=lite2_$DB;Database=$WORK/wide.db" >../../systems/lite2/address
    assert_failure t 'is not UTF-8'
    cp "$TESTS/fixtures/state-0.1.0.db" "$WORK/state.db"
    echo "DSN=lite2_$DB;Database=$WORK/state.db" >../../systems/lite2/address
    assert_failure t 'the state of a dmfs'
}

test_a_table_is_not_copied_over_itself_or_a_namesake() {
    make_systems
    on maria "$PEOPLE; INSERT INTO people VALUES (1, 'Ann', NULL); CREATE TABLE People (id int)"
    from_to maria maria2 people
    echo replace >mode
    echo 'id = 2' >"$(object people)/where"
    echo "$DB.people" >"$(object people)/target_name"
    assert_failure people 'the source and the target are one database'
    assert_on maria 'SELECT id FROM people' 1
    echo "$DB.PEOPLE" >"$(object people)/target_name"
    assert_failure people 'the source and the target are one database'

    local system
    for system in maria lite pgodbc; do
        [[ $system == maria ]] || on $system "$PEOPLE; INSERT INTO people VALUES (1, 'Ann', NULL)"
        on $system 'CREATE VIEW nobody AS SELECT * FROM people WHERE id = 2'
        make_odbc_system "same_$system" "DSN=${system}_$DB;"
        from_to $system "same_$system" nobody
        echo view >"$(object nobody)/type"
        echo "$(database_of $system).people" >"$(object nobody)/target_name"
        assert_failure nobody 'a view may read'
        echo "$(database_of $system).copied" >"$(object nobody)/target_name"
        run_job completed
        run_job completed
    done
    from_to maria lite people People
    assert_failure people 'would both go into'
}

test_a_sequence_of_the_target_goes_on_after_the_rows() {
    make_systems
    on maria 'CREATE TABLE t (ID int PRIMARY KEY); INSERT INTO t VALUES (0), (41)'
    on pg 'CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY)'
    from_to maria pg t
    run_job completed
    assert_on pg 'INSERT INTO t DEFAULT VALUES RETURNING id' 42
    on pgodbc 'CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY)'
    from_to maria pgodbc t
    run_job completed
    assert_on pgodbc 'INSERT INTO t DEFAULT VALUES RETURNING id' 42
    on maria2 'CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY)'
    from_to pg maria2 t
    run_job completed
    assert_on maria2 'INSERT INTO t VALUES (NULL); SELECT id FROM t ORDER BY id' $'0\n41\n42\n43'
}

test_an_address_names_only_what_is_registered() {
    make_systems
    on lite 'CREATE TABLE t (a int); INSERT INTO t VALUES (1); PRAGMA journal_mode = WAL' >/dev/null
    from_to lite lite2 t
    local address=../../systems/lite2/address library
    library=$(echo /usr/lib/*/odbc/libsqlite3odbc.so)
    refused() {
        echo "$1" >$address
        assert_failure t "$2"
    }
    refused "Driver=$library;Database=$WORK/lite2.db" 'has no driver'
    refused nowhere 'has no data source'
    local keyword
    for keyword in Tracefile LoadExt FILEDSN SAVEFILE PLUGIN_DIR ' tracefile '; do
        assert_refused 'a keyword that dmfs does not know' put $address "Driver=SQLite3;Database=$WORK/lite2.db;$keyword=$WORK/made"
    done
    refused "Driver=SQLite3;Database=$WORK/lite2.db;sslkeylogfile=$WORK/made" 'may not have the keyword'
    refused "DSN=maria_$DB;Port=1" 'beside DSN'
    refused "DSN=lite2_$DB;Driver=$library" 'beside DSN'
    refused "Driver={SQLite3};Driver=$library" twice
    refused "Driver=SQLite3;Database={$WORK/a;b}" 'one of ; { } ='
    refused "Driver=SQLite3;Database=$WORK/made" 'must exist'
    [[ ! -e $WORK/made ]] || fail 'a file was made'

    echo " driver = {SQLite3} ; DATABASE=$WORK/lite2.db;" >$address
    run_job completed
    assert_on lite2 'SELECT a FROM t' 1
    assert_on lite 'PRAGMA journal_mode' wal
    assert_lacks "$(cat log status.json ../../site.json ../../errors)" "$password"
}

test_the_example() {
    local output
    output=$(DMFS=$DMFS "$TESTS/../examples/mariadb" 2>&1) || fail "$output"
    assert_contains "$output" "holds '0000-00-00'"
    assert_equal "$(grep -cx completed <<<"$output")" 2
    assert_contains "$output" '18446744073709551615'
}

run_odbc_tests "$@"
