#!/bin/bash
# The ODBC mover: replicas, standbys, subscribers and links, whose rows are the target's own.
# shellcheck source=tests/mount/odbc-lib.sh
. "$(dirname "$0")/odbc-lib.sh"

ORDERS='CREATE TABLE orders (id int PRIMARY KEY); INSERT INTO orders VALUES (1), (2), (3)'
COUNT='SELECT count(*) FROM orders'

# thin SOURCE TARGET DATABASE: the job would leave one of the three orders.
thin() {
    echo "$1" >source
    echo "$2" >target
    echo replace >mode
    OBJECT=objects/$3.orders
    mkdir -p "$OBJECT"
    echo 'id = 1' >"$OBJECT/where"
}

assert_refused() {
    run_job failed
    assert_contains "$(<"$OBJECT/error")" "$1"
}

at() { mariadb_on "$1" "$DB" -e "$2"; }
maria_gives() { [[ $(at "$1" "$2" 2>/dev/null) == "$3" ]]; }

# start_maria NAME SERVER_ID [OPTION...]: a server and its system, whose user has rights on $DB only.
start_maria() {
    cp -aT "$servers/maria-empty" "$servers/$1"
    mariadb_launch "$1" --server-id="$2" --log-bin=binlog --innodb-flush-log-at-trx-commit=0 "${@:3}"
    at_end "server_stop $1 KILL; rm -r $servers/$1"
    mariadb_on "$1" mysql -e "SET sql_log_bin = 0, wsrep_on = 0; CREATE DATABASE $DB; USE $DB; $ORDERS;
        GRANT ALL ON $DB.* TO owner@'127.0.0.1' IDENTIFIED BY '$password'"
    add_mariadb_source "$1_$DB" "$DB" owner "$1"
    make_odbc_system "$1"
}

# follow REPLICA PRIMARY slave_pos|no
follow() {
    at "$1" "CHANGE MASTER TO master_host = '127.0.0.1', master_port = ${server_port[$2]}, master_user = 'mover',
        master_password = '$password', master_use_gtid = $3; START SLAVE"
    wait_for maria_gives "$1" "SHOW STATUS LIKE 'Slave_running'" $'Slave_running\tON'
}

# assert_protects SOURCE TARGET
assert_protects() {
    thin "$1" "$2" "$DB"
    assert_refused 'the source seems to be a replica of the target'
    maria_gives "$2" "$COUNT" 3
}

test_a_mariadb_replica_is_not_copied_onto_its_primary() {
    make_systems
    start_maria top 1
    start_maria middle 2 --log-slave-updates
    start_maria bottom 3
    follow middle top no
    follow bottom middle slave_pos
    # It has applied nothing yet.
    assert_protects middle top

    at top 'CREATE VIEW few AS SELECT * FROM orders WHERE id = 1'
    wait_for maria_gives bottom 'SELECT * FROM few' 1
    assert_protects middle top
    assert_protects bottom middle
    assert_protects bottom top
    at middle 'STOP SLAVE'
    at top 'CREATE TABLE later (id int)'
    assert_protects middle top
    assert_protects bottom top

    printf 'name,type,target_name\n%s\n' "$DB.few,view,$DB.orders" >objects.csv
    OBJECT=objects/$DB.few assert_refused 'a view may read'
    rmdir "objects/$DB.few"

    # A table that was dropped comes back from a replica that still has it.
    at top 'DROP TABLE orders'
    thin bottom top "$DB"
    run_job completed
    maria_gives top "$COUNT" 1
}

test_a_promoted_mariadb_replica_is_another_database() {
    make_systems
    start_maria old 1
    start_maria new 2
    start_maria follower 3
    follow new old slave_pos
    follow follower old slave_pos
    at old 'CREATE TABLE early (id int)'
    wait_for maria_gives new 'SELECT count(*) FROM early' 0
    wait_for maria_gives follower 'SELECT count(*) FROM early' 0
    at new 'STOP SLAVE; RESET SLAVE ALL'
    assert_protects follower new

    # Nothing tells it from a replica that is stopped.
    assert_protects new old
    assert_contains "$(<"$OBJECT/error")" 'empty its gtid_slave_pos'
    thin old new "$DB"
    run_job completed
    maria_gives new "$COUNT" 1
    at new "SET GLOBAL gtid_slave_pos = ''"
    thin new old "$DB"
    run_job completed
    maria_gives old "$COUNT" 1

    # This server has the same server_id as the follower's primary.
    on maria "$ORDERS"
    thin follower maria "$DB"
    run_job completed
}

# start_node NAME PORT [PORT_OF_ANOTHER]
start_node() {
    start_maria "$1" 1 --wsrep-on --wsrep-provider=/usr/lib/galera/libgalera_smm.so --binlog-format=row \
        --wsrep-cluster-address="gcomm://${3:+127.0.0.1:$3}" --wsrep-node-address=127.0.0.1 --wsrep-sst-method=skip \
        --wsrep-provider-options="gmcast.listen_addr=tcp://127.0.0.1:$2;ist.recv_addr=127.0.0.1:$(free_port);gcache.size=4M"
    wait_for maria_gives "$1" "$COUNT" 3
}

test_a_galera_node_is_not_copied_onto_another() {
    make_systems
    local port
    port=$(free_port)
    start_node one "$port"
    # With the state that the first began with, the second node needs no copy of its files.
    mkdir "$servers/two"
    local state
    state=$(at one "SHOW STATUS LIKE 'wsrep_cluster_state_uuid'" | cut -f2)
    printf '# GALERA saved state\nversion: 2.1\nuuid: %s\nseqno: 1\n' "$state" >"$servers/two/grastate.dat"
    chown --reference="$servers" "$servers/two/grastate.dat"
    start_node two "$(free_port)" "$port"
    thin two one "$DB"
    assert_refused 'nodes of one Galera cluster'
    maria_gives one "$COUNT" 3
}

# reach SERVER: makes the systems SERVER_odbc and SERVER_pq, with a role that has no special rights.
reach() {
    add_data_source "$1_odbc_$DB" 'Driver=PostgreSQL Unicode' Servername=127.0.0.1 "Port=${server_port[$1]}" \
        "Database=$DB" "UserName=$DB" "Password=$password"
    make_odbc_system "$1_odbc"
    make_system "$1_pq" "$1"
    echo "$DB" >"$MNT/systems/$1_pq/user"
}

make_postgres_orders() {
    server_sql "$1" "$DB" -c "CREATE ROLE $DB LOGIN PASSWORD '$password'; $ORDERS; ALTER TABLE orders OWNER TO $DB;
        GRANT CREATE ON SCHEMA public TO $DB"
    reach "$1"
}

# assert_protects_each_way SOURCE_SERVER TARGET_SERVER TEXT
assert_protects_each_way() {
    local way
    for way in odbc:odbc odbc:pq pq:odbc; do
        thin "$1_${way%:*}" "$2_${way#*:}" public
        assert_refused "$3"
    done
    gives "$2" "$COUNT" 3
}

test_a_postgres_standby_is_not_copied_onto_its_primary_but_a_promoted_one_is() {
    make_systems
    make_postgres_orders source
    start_standby standby source
    reach standby
    thin source_odbc source_pq public
    assert_refused 'the source and the target are one database'
    assert_protects_each_way standby source 'the source is a standby of the target'
    gives standby 'SELECT pg_promote()' t
    run_job completed
    gives source "$COUNT" 1
}

test_a_postgres_subscriber_is_not_copied_onto_its_publisher() {
    make_systems
    start_server publisher -c wal_level=logical
    make_postgres_orders publisher
    make_postgres_orders source
    server_sql publisher "$DB" -c 'CREATE PUBLICATION feed FOR TABLE orders'
    on pgodbc "CREATE SUBSCRIPTION feed CONNECTION '$(server_uri publisher "$DB")?password=$password'
        PUBLICATION feed WITH (copy_data = false)"
    at_end "on pgodbc 'DROP SUBSCRIPTION feed'"
    assert_protects_each_way source publisher 'the source subscribes to the target'

    rmdir "$OBJECT"
    on pgodbc "CREATE TABLE own AS SELECT 1 AS id; ALTER TABLE own OWNER TO $DB"
    mkdir objects/public.own
    run_job completed
    run_job completed
}

test_a_partitioned_table_is_not_copied_onto_its_own_partition() {
    make_systems
    on pgodbc 'CREATE TABLE orders (id int) PARTITION BY LIST (id); CREATE TABLE part PARTITION OF orders DEFAULT;
        INSERT INTO orders VALUES (1), (2), (3)'
    make_system same source
    thin pgodbc same public
    echo public.part >"$OBJECT/target_name"
    assert_refused 'this job reads "public"."orders" too'
    assert_on pgodbc "$COUNT" 3
}

test_an_sqlite_file_is_known_under_any_path() {
    make_systems
    on lite "$ORDERS"
    thin lite lite2 main
    local option
    for option in --symbolic --physical; do
        ln --force "$option" "$WORK/lite.db" "$WORK/lite2.db"
        assert_refused 'the source and the target are one database'
        assert_on lite "$COUNT" 3
    done
}

run_odbc_tests "$@"
