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
echo prod > source; echo dr > target
echo replace > mode; echo follow > schema
echo discover > ctl && echo start > ctl && cat wait
```

# DESCRIPTION

The mover *postgres* runs the utility *copy*. A run reads all its tables from one
snapshot of the source, which may be a standby. The job's *log* has that snapshot's
time and LSN. Whatever fails or is killed, each table on the target keeps all its
old rows or has all its new ones. Every table that is loaded is also analyzed;
after *merge* or *sync*, only if more than a tenth of its rows were written.

It needs PostgreSQL 12 or later, and is tested on 15 and 18. To create missing
tables it needs a *pg_dump*(1) on the PATH that is no older than the source. If an
older target cannot parse a table's definition, create that table yourself.

# SETTINGS

A system is one database. An object is _SCHEMA_._TABLE_, in the catalog's letter
case.

*address*, *user*
	A host, a libpq URI or a connection string. *user* overrides a user in it.
	Passwords come from libpq's own files, such as _~/.pgpass_, on each agent.
	Connecting takes at most 10 seconds, unless *connect_timeout* says otherwise.

	The address may be that of a pooler such as PgBouncer, in session or transaction
	mode. Its pool must have room for all of dmfs's sessions. Where dmfs needs
	*pg_dump*, it refuses a source in transaction mode, as pg_dump would change the
	settings of the pooler's other clients.

*mode*
	*load* refuses a table that has rows, *append* adds to them, and *replace*
	removes them first. For *merge* and *sync*, see MOVING ONLY WHAT HAS CHANGED.
	Each creates a table that is missing.

*where*
	One SQL condition, run read-only on the source with the user's search path.

	The whole run has one moment, that of its snapshot. *now()*, *current_date*,
	*clock_timestamp()*, _'today'_ and their kin give that moment in every table and
	stream. So does a function of yours such as _cutoff(90)_, which dmfs calls once.
	It cannot do that for a view that reads the clock, or for a function such as
	_is_recent(at)_ that takes a column. That object gets one stream, and fails if
	another object of the job reads the clock too.

*verify*
	dmfs always compares the number of rows that the source gave with the number
	that the target took. With *checksum*, the source also hashes each row as it sends
	it, and the target hashes the new rows in its table before it commits. If the sums
	differ, the task fails and the old rows stay. Generated columns, and columns that
	only the target has, are left out. The role on the target needs SELECT.

*target_name*
	A table that is created under another name passes it on to its partitions,
	indexes and sequences: _orders_pkey_ becomes _sold_pkey_.

	A table is never copied onto itself: not through two addresses of one database,
	not from a standby onto its primary, and not from a subscriber onto its
	publisher. A promoted clone is another database. A clone that was started from
	a copy of the files without promotion may be taken for the primary.

*source_charset*, *target_charset*
	The encoding in which rows travel; by default the source's. The servers
	convert, so this matters only for a SQL_ASCII database, where it says what
	the bytes mean. If both are set, the source's counts.

*discover* lists every table with its size on disk, without indexes; progress is
counted to match. A partitioned table stands for all its partitions, and a parent
by inheritance for its own rows only. Tables of extensions are left out. So are
unlogged tables on a standby, which has none of their rows.

# CHECKING A JOB

```
echo check > ctl; cat findings
```

*check* looks at both servers and changes neither. It reports as an error what
would fail a run: a connection, a missing right, a bad *where*, rows in the way of
*load*, and a column, type, enum label or partition that the target has no room
for. It does not try the rows against the target's keys and checks.

Its notes say which tables are tied, where the two schemas differ, and what the
source has that will not be copied.

# FOLLOWING THE SCHEMA

By default, dmfs creates missing tables and never alters one. To have the target
keep up with the source:

```
echo follow > schema
```

Before the rows are copied, existing tables get the source's new columns, wider
types, defaults and partitions, and types get their new labels and fields. After
the rows come indexes, constraints, triggers, rules, row security, statistics
objects, comments, views and functions. Then sequences are moved forward and
materialized views are refreshed. Owners and grants are not copied. The role on the
target must own what is to change.

A new table is copied only once the job has it, so write *discover* before each run.

These go with the job's tables:

- what they need, and the views and functions that are built on them;
- everything else in a schema, if the job has all the tables of that schema;
- schemas without tables, if the job has every table of the database.

What needs a table or a role that the target lacks is left out, and so is a view
over a table that has a *target_name*. The log names each.

Nothing is dropped or narrowed. What only the target has stays, and so does a type
that is wider there. A view, function, trigger, rule, policy or check of the same
name gets the source's definition. An index or key of the same name stays as it
is, and the log says that it differs. To dmfs, a renamed column is a new one;
the old one stays, and *check* and the log name it. A column's collation is not
changed, and a table stays a partition or a child of the same parent.

When a function gets a new body, each index that calls it is built again in the same
transaction. That includes indexes of tables outside the job.

Each change is a transaction of its own, and stays if the run fails later. It
waits for its lock only briefly, and then tries again. Widening a column may
rewrite the table, and readers wait for that. Views over that column are created
again in the same transaction, with their owners and grants. Readers also wait for
the refresh of a materialized view, unless it has a unique index.

Under *append*, the old rows get in a new column what the source's old rows got,
if that was a constant, and otherwise NULL. A new SECURITY DEFINER function can be
called by its owner only, until you grant more.

If a column cannot be added or widened, its table fails. If the target refuses a
change after the rows, the run fails although its tables are completed. Mend the
cause, and *restart* makes the remaining changes.

# VIEWS AS SOURCES

An object whose *type* is *view* is a view or a materialized view, and its rows
are copied into a table. Use that to mask or convert columns. On the source:

```
CREATE VIEW masked AS SELECT id, name, 'hidden' AS mail FROM customers;
```

And in the job, in place of the object _public.customers_:

```
mkdir objects/public.masked
echo view > objects/public.masked/type
echo public.customers > objects/public.masked/target_name
```

A missing table is created with the view's columns and nothing else. *discover*
lists no views, and keeps those that the job has. It would add _public.customers_
again, and the job would then refuse to start. So leave that table out:

```
echo '!public.customers' >> select
```

# REPLACING A TABLE

An existing table stays the same table, so its views, grants and publications stay.
One transaction removes the old rows and writes the new ones. Readers of the table
wait until it ends.

If the role on the target owns the table, that transaction also does these things,
and leaves the definition as it was:

- It drops the indexes of a large table and builds them again, which is quicker.
  *load* does that too.
- It takes off checks and foreign keys that are NOT VALID, as the source's rows may
  break them. They come back NOT VALID.
- It turns off the table's triggers and rules, in every mode. They *do not fire*,
  as the rows have been through the source's already. Only its owner can load a
  table that has some for INSERT or TRUNCATE.

A REPEATABLE READ transaction on the target sees all the old rows or all the new
ones, whenever it began. So the old rows go by TRUNCATE only if the new ones can be
written frozen. They go by DELETE if the table is staged (see STREAMS), or if it is
partitioned in another way than the source. They also do if a logical subscriber
would not get a TRUNCATE or could not follow it. DELETE is slower, and its space
is free only after VACUUM.

If the role may not delete a table's rows, or a publication forbids that, dmfs does
not stage the table. Where it has no other road, the task fails and says what it
needs. So a role that does not own tied tables needs DELETE on them, and an index on
each foreign key of a table of more than 1 MB. Such tables must have no DELETE triggers.

# MOVING ONLY WHAT HAS CHANGED

*merge* and *sync* write into a table that keeps its other rows. They do that in
one transaction, together with the tables that are tied to it. Readers go on, and
other writers wait. A row that is equal already is not written, and *rows* counts
only those that were inserted, updated or deleted. Triggers and rules do not fire,
and nothing cascades.

Rows are updated in place. If that cannot work, as when two rows trade a unique
value, they are deleted and inserted again, and the log says so. Readers wait only
if a rule must be turned off, or if for that second way a constraint must be taken
off, such as a foreign key that would cascade.

## merge

```
echo merge > mode
echo "changed > now() - interval '2 days'" > objects/public.orders/where
```

Each selected row is added, or takes the place of the target's row with the same key.
No row is deleted. The key is *key_columns*, or else the target's primary key. The
task fails if there is no key, if a selected row has a NULL in it, or if one of the
selected keys occurs twice on either side. It is safe to repeat.

With an index for the *where* on the source and one for the key on the target, the
time follows the selected rows and not the size of the table. The rows go through a
staging table. The role on the target needs SELECT, INSERT and UPDATE, and CREATE in
the schema.

## sync

```
echo sync > mode
```

The target ends as it would after *replace*, *where* included. That also undoes
whatever someone has changed there. The source needs no timestamp column, trigger,
extension or replication slot, is only read, and may be a standby. The role on the
target needs SELECT, INSERT, UPDATE, DELETE and TRUNCATE, and TEMPORARY on the
database.

Each row holds the number of the transaction that wrote it. dmfs remembers where
those numbers stood on both servers, and counts the newer rows. So each run reads
the whole table on both sides, but little of it travels. Rows are matched by the
target's primary key, or else by a unique index on columns that are NOT NULL. Then
one of four things happens to the table:

It is left alone
	Neither side has changed. The table is not locked, so a write to it later in the
	run stays until the next run.

It is patched
	Newer rows are fetched. If rows were deleted, or the target was changed, the keys
	of both sides are compared too, which sends 8 to 22 bytes a row from each.

It is compared row by row
	The numbers prove nothing, so the servers hash each row to 64 bits, and the rows
	that differ are patched. The log gives the reason. This happens once after a
	server has restarted, after a column, the key or an enum has changed, and if dmfs
	remembers no earlier sync. It happens every time for a view, with a *where* or
	*verify checksum*, for a foreign table or another access method than heap, and
	for columns of composite types, of your own range types, or of types such as
	_regclass_.

It is replaced
	That is quicker if over 10,000 rows and an eighth of the table have changed, or
	over 1,000 rows and half of it. The log says so. *Readers then wait*, as in
	REPLACING A TABLE, and so do those of tables that are tied to it. So dmfs patches
	it after all if it has at most an eighth of the rows of those tables.

A table without a key is written whole if it differs: beside its readers if it has
under 10,000 rows, and otherwise by replacing it. If the target has publications or
logical slots, a table without a replica identity is replaced whenever it differs.

Columns that only the target has get their defaults in each row that is written. No
hash can vouch for them, so where such a table would be compared, all its rows are
written.

A kill, or the loss of what dmfs remembers, costs only time. A server that is
restored from a backup has restarted, and so is compared. dmfs may not notice a
virtual machine that is set back to a snapshot of its running memory; after that, run
the job once with *verify checksum*.

While it patches, a task uses one session on each side. To compare the keys it needs
room in the agent's *TMPDIR*: up to 50 bytes a row, and about 2 where serial numbers
lie in their order. If there is none, all the rows are fetched, and the log says so.

# FOREIGN KEYS

Tables that are tied by foreign keys are published together, in one transaction,
when the run's other tasks have ended. So is a missing table with the parent it
inherits from. Until then *status* shows them as _staged_. If one of them fails, all
stay as they were. *status* lists that one first, and the others' errors name it.

The transaction drops the keys that are in the way and adds them again, which checks
every row. This includes keys from tables outside the job, and needs ownership of
those tables. If the new rows would break a key, the group fails. Nothing cascades.

It takes some ten locks for each table. A group of more than a thousand may need a
higher *max_locks_per_transaction* on the target; the error says how high.

# LOCKS

dmfs never waits long for a lock on the target, because everyone else who wants that
table would queue behind it. After at most 0.7 seconds it gives back all its locks,
pauses, and tries again. It goes on until it succeeds, or until *timeout* or *stop*.
Meanwhile *status* says who is in the way:

```
a lock on public.orders on the target, held by pid 4242
```

An autovacuum is made to give way. While a table on the source is locked, dmfs waits
with the target unlocked.

Readers that always overlap, or that take tied tables in opposite orders, leave no
moment at which the locks are free. After some tries, dmfs then replaces the rows
beside them, by DELETE and with the indexes in place. That is several times slower.
For tied tables it needs a superuser. It is not possible for tables with rules or
NOT VALID constraints, or in a database with publications. There dmfs keeps trying.

# STREAMS

Streams divide a table's pages, and each has a session on the source. They help
where one connection is the limit, as on a long link. A table gets no more streams
than it has pages, and only one if the source is older than PostgreSQL 14. *status*
shows how many it got. The rows take one of three roads:

Straight into the table
	One session on the target takes all the rows. This is the usual road into an
	existing table. Over a fast link, and without a *where*, one stream is enough to
	keep that session busy, and dmfs uses no more. Tied tables are then copied one
	after another, as they are published.

Into a staging table that is renamed
	For a missing table that has several streams, or foreign keys. Each stream has a
	session on the target. The table appears when it is whole. dmfs avoids this road
	if the target has publications or logical slots.

Into a staging table, and from there with INSERT
	For an existing table that several agents fill, or that is behind a slow link.
	Also for tied tables that are small, appended to, or have a *where*. The target
	needs room for the rows twice, but the table is not locked while they travel.

To tell a slow link from a fast one, dmfs sends up to 4 MB to each server. The link is
slow if that takes more than 80 ms; *DMFS_PROBE_MS* in the daemon's environment sets
another limit.

Staging tables are called _dmfs_stage\__..., and are in the target's schema. Only
their owner has rights on the ones that are not renamed; seeing to that needs
PL/pgSQL. The next run of any job drops those that a killed run has left.

Besides its streams, a run holds one idle transaction on the source for its
snapshot, and one on the target if it may stage a table. *max_sessions* counts both.
The snapshot holds back VACUUM on the source until the run ends.

A stream takes about 12 MB of memory, and three times its longest row.

# COLUMNS AND SEQUENCES

Columns are matched by name. A column that only the target has gets its default.
One that only the source has is an error.

The two types may differ if no value can change on the way, as from _int_ to
_bigint_ or from anything to _text_. They may also differ if the target refuses a
value that does not fit, as from _bigint_ to _int_. A type that could round, cut
or shift a value fails the table before anything is written: a smaller scale or
precision, _bigint_ to _double precision_, _timestamp_ to _timestamptz_, _json_ to
_jsonb_, and any pair that dmfs does not know to be exact. The same goes for the
parts of arrays, ranges, domains and composite types.

Text that goes into a shorter _varchar_ or into another built-in type is accepted
if every value stays as it is written. To see that, dmfs reads the table once more
when the run begins.

The target computes its generated columns itself, so the source must generate them
in the same way.

Each column's sequence is moved past the copied values and past the source's
sequence, and never back. That needs SELECT on the source's sequence, and SELECT
and UPDATE on the target's.

# MISSING TABLES

A missing table is created with its defaults, constraints, indexes, partitions,
sequences, access method, storage options and comments. A partition that is copied
on its own becomes a plain table. A child by inheritance needs its parent. To
create a partitioned table, *pg_dump* needs SELECT on each of its partitions.

The table gets each foreign key whose other table is in the job or on the target.
The source's keys that point at it from the target's other tables are added too.
So if you drop a table with CASCADE, the next run brings those keys back.

The schemas, types, functions, operators, collations, extensions and shared
sequences that the table needs are created when the run begins, and stay even if
it fails. A function counts as needing whatever its body names.

The log names what a table is created without: its owner, grants, tablespace,
publications, security labels and invalid indexes. Unless *schema* is *follow*,
that also goes for its triggers, rules, row security and statistics objects.

Large objects, foreign tables and event triggers are never copied.

# ERRORS

An object's *error* has the server's own message after *source:* or *target:*.
The servers' statement, lock and idle timeouts do not apply; the job's *timeout*
does. These errors need a word more:

query would be affected by row-level security policy
	Only some rows would be copied. Use a role with BYPASSRLS.

_TABLE_ was changed after this run took its snapshot
	dmfs holds no lock on a table that is still waiting for its turn. This one was
	altered meanwhile, so that the snapshot's rows can no longer be read from it. The
	same goes for tables that a *where* or a view reads. New columns, indexes, grants,
	enum labels and empty partitions do no harm. *restart* takes a new snapshot.

the run's snapshot is gone
	The source has restarted, or the session that held the snapshot was ended. All
	remaining tasks fail at once. *restart* takes a new one.

canceling statement due to conflict with recovery
	The source is a standby, and its primary removed rows that the snapshot needs.
	Turn on *hot_standby_feedback* there, or raise *max_standby_streaming_delay*.

cannot tell whether its rows were added
	A mover or its connection was lost during an *append*. dmfs asks the target what
	became of that transaction, and usually completes or repeats the task by itself.
	It cannot trust the answer if the target has restarted since. Look at the table,
	and write *restart* _OBJECT_ if the rows are not there.

permission denied: "..." is a system trigger
	PostgreSQL 12.3 lets only a superuser turn off a partition's copy of a trigger;
	13.23 and 14.23 let its owner. Update the target, or use a superuser.

# SEE ALSO

*dmfs*(1), *dmfs*(5), *dmfs-mover*(7), *pg_dump*(1)
