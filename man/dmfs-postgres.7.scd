dmfs-postgres(7)

# NAME

dmfs-postgres - how dmfs copies tables between PostgreSQL servers

# SYNOPSIS

```
mkdir systems/prod systems/dr jobs/nightly
echo postgres | tee systems/{prod,dr}/kind
echo postgresql://mover@prod.example.com/shop > systems/prod/address
echo postgresql://mover@dr.example.com/shop > systems/dr/address
cd jobs/nightly
echo prod > source; echo dr > target; echo replace > mode
echo discover > ctl && echo start > ctl && cat wait
```

# DESCRIPTION

The mover *postgres* runs the utility *copy*. All tables of a run are read from
one snapshot of the source, which may be a standby; only a run that goes on after
the daemon's death takes a second. Whatever fails or is killed, each table on the
target keeps all its old rows or has all its new ones.

It needs PostgreSQL 12 or later. Its tests run on 15, and have also passed on
12.3, 13.23, 14.23, 16.14, 17.10 and 18.6. Copies between versions were tried
from 12 to 18 and back. To create missing tables it needs a *pg_dump*(1) on the
PATH that is no older than the source. A table whose definition an older target
cannot parse fails; create that one yourself.

# SETTINGS

A system is one database. An object is _SCHEMA_._TABLE_, in the catalog's letter
case.

*address*, *user*
	A host, a libpq URI or a connection string. *user* overrides a user in it.
	Passwords come from libpq's own files, such as _~/.pgpass_, on each agent.
	Connecting takes at most 10 seconds, unless *connect_timeout* says otherwise.
	A pooler must give each connection a session of its own.

*mode*
	*load* refuses a table that has rows, *append* adds to them, and *replace*
	truncates it first. Each creates a table that is missing.

*where*
	One SQL condition, run read-only on the source with the user's search path.

*target_name*
	A table that is created under another name passes it on to its partitions,
	indexes and sequences: _orders_pkey_ becomes _sold_pkey_. A table is never
	copied onto itself, even through two addresses of one database.

*source_charset*, *target_charset*
	The encoding in which rows travel; by default the source's. The servers
	convert, so this matters only for a SQL_ASCII database, where it says what
	the bytes mean. If both are set, the source's counts.

*discover* lists every table with its size on disk, without indexes; progress is
counted to match. A partitioned table stands for all its partitions, and a parent
by inheritance for its own rows only. Tables of extensions are left out.

# STREAMS

Streams divide a table's pages, and each has a session on the source. A table
gets no more streams than it has pages, and only one if the source is older than
PostgreSQL 14. The rows reach the target in one of three ways:

Straight into the table
	One session and one transaction take the rows of all streams, and *status*
	shows one target session. This is for a single stream, and for the streams of
	one agent into an existing table. Under *replace*, readers wait until it ends.

Into a staging table that is renamed
	For a missing table that has several streams, or foreign keys. Each stream has a
	session on the target, and commits every few megabytes. The table appears when
	it is whole.

Into a staging table, and from there with INSERT
	For an existing table that several agents fill, or that foreign keys tie to
	others, and for a missing one that inherits. This takes longer, and the target
	needs room for the rows twice; *max_agents_per_task* at 1 avoids the first case.
	Only its owner has rights on this staging table; seeing to that needs PL/pgSQL.

Staging tables are called _dmfs_stage\__..., and are in the target's schema. The
rows that the source gave are always compared with those that the target took. A
staging table is counted again wherever a crash of the server could go unseen.

Besides its streams, a run holds one idle session on the source for its snapshot,
and one on the target if it may stage a table. *max_sessions* does not count
these. An idle snapshot holds back VACUUM on the source until the run ends.

A stream takes about 12 MB of memory, and three times its longest row.

The next run of any job drops the staging tables that a killed run has left. It
leaves those of running jobs alone. Before PostgreSQL 14, a killed mover's session
that is waiting for a lock stays until it gets the lock.

# FOREIGN KEYS

Tables that are tied by foreign keys are staged, and published together in one
transaction when the run's other tasks have ended. So is a missing table with
the parent it inherits from. If one of a group fails, all of it stays as it was.

That transaction drops the keys that are in the way and adds them again, which
checks every row. This includes keys from tables outside the job, and needs
ownership of their tables. If the new rows would break one, the group fails.
Nothing cascades. A key that was NOT VALID stays so.

That transaction takes some ten locks for each table, so a group of many hundreds
may need a higher *max_locks_per_transaction* on the target.

# EXISTING TABLES

An existing table stays the same table, so its views, grants and indexes stay.
Its definition is never changed: add the source's new columns, partitions and
enum labels yourself, or drop the table so that it is created again.
Columns are matched by name. A column that only the target has gets its default;
one that only the source has is an error. Generated columns are computed again.
Values travel in binary only where both sides have the same well-known types,
and otherwise as text.

The target's INSERT and TRUNCATE triggers and its INSERT rules *do not fire*:
the rows have been through the source's already. They are turned off and on again
inside the transaction, which needs ownership of the table and its partitions.

Each column's sequence is moved past the copied values and past the source's
sequence, and never back. That needs SELECT and UPDATE on the sequence.

# MISSING TABLES

A missing table is created with its defaults, constraints, indexes, partitions
and sequences, and the comments on it, its columns and those parts. It gets each
foreign key whose other table is in the job or on the target; the log names the
rest. A partition that is copied on its own becomes a plain table. A child by
inheritance needs its parent. To create a partitioned table, *pg_dump* needs
SELECT on each of its partitions.

The schemas, types, functions, collations, extensions and shared sequences that
these tables need are created when the run begins, and stay even if it fails.
They get no comments.

*Not copied:* owners, grants, row security policies, triggers, rules, views,
materialized views, foreign tables, large objects, tablespaces, statistics,
publications, sequences that no column uses, and other functions and types. To have them, prepare the target:

```
pg_dump --schema-only SOURCE | psql TARGET
```

That leaves such sequences at their start, and materialized views empty: set and
refresh those after each run. Run ANALYZE too, or leave it to autovacuum.

# ERRORS

An object's *error* has the server's own message after *source:* or *target:*.
The servers' statement, lock and idle timeouts do not apply; the job's *timeout*
does. These need a word more:

query would be affected by row-level security policy
	Only some rows would be copied. Use a role with BYPASSRLS.

the table was truncated, rewritten or replaced, or a column was renamed or replaced
	The run's snapshot would show it empty, or with the wrong values. dmfs holds no
	lock on a table that is still waiting for its turn. *restart* takes a new
	snapshot.

permission denied: "..." is a system trigger
	PostgreSQL 12.3 lets only a superuser turn off a partition's copy of a trigger;
	13.23 and 14.23 let its owner. Update the target, or use a superuser.

invalid snapshot identifier
	The session that held the snapshot was ended. *restart* takes a new one.

If a mover, its connection or the daemon dies during the final COMMIT, or a *stop*
has to kill the mover then, the task is not completed although the table may have
its new rows. In mode *append*, its *error* warns of that and *retries* does not
repeat it; look before you *restart* it.

As with any TRUNCATE, a REPEATABLE READ transaction on the target that began
before a *replace* sees the table empty.

# SEE ALSO

*dmfs*(1), *dmfs*(5), *dmfs-mover*(7), *pg_dump*(1)
