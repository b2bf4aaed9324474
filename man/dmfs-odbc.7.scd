dmfs-odbc(7)

# NAME

dmfs-odbc - how dmfs copies tables between different databases

# SYNOPSIS

```
cat >> ~/.odbc.ini <<'END'
[shop]
Driver = MariaDB Unicode
Server = old.example.com
Database = shop
UID = mover
PWD = ...
END
mkdir systems/old systems/new jobs/move
echo odbc > systems/old/kind; echo shop > systems/old/address
echo postgres > systems/new/kind
echo postgresql://mover@new.example.com/shop > systems/new/address
cd jobs/move; echo old > source; echo new > target
echo discover > ctl && echo start > ctl && cat wait
```

# DESCRIPTION

The mover *odbc* runs the utilities *odbc* and *jdbc*. It makes two promises:

- Every value arrives exactly, or the task fails. The error names the column, the
  row's key and the value.
- Whatever fails or is killed, each table on the target keeps all its old rows or has
  all its new ones.

It knows the engines below, and refuses others, for which it could not promise that.

[[ *engine*
:[ *driver, and Debian's package*
|  MariaDB 10.11 and later
:  MariaDB Connector/ODBC, odbc-mariadb
|  SQLite 3.37 and later
:  SQLite3 ODBC Driver, libsqliteodbc
|  PostgreSQL 12 and later
:  none for the kind *postgres*; psqlODBC, odbc-postgresql
|  Teradata, never tried
:  Teradata's own; see TERADATA

Give a PostgreSQL system the kind *postgres* if you can. It is then loaded and read as
*dmfs-postgres*(7) says: with its locks, triggers, sequences and snapshot handled.

# SETTINGS

An object is _DATABASE_._TABLE_, in the catalog's letter case. In PostgreSQL the first
part is a schema. An SQLite file is one database, so there the first part is ignored.
A missing database or schema is created.

*A table goes into the database that its name says, whatever the data source's Database is.*
So _public.orders_ goes into a MariaDB database named _public_, and _shop.orders_ into a
PostgreSQL schema named _shop_. To change that, set *target_name*. This does it for all of a
job's objects; repeat it after a *discover* that finds new tables:

```
jq '.objects[] |= (.target_name = (.name | sub("^public[.]"; "shop.")))' \\
    job.json > job.json
```

*address*, *user*
	The name of a data source in the agent's _odbc.ini_, which also holds the
	password. _DSN=shop;Database=other_ chooses another database of it.

	Or a connection string, such as _Driver=SQLite3;Database=/srv/shop.db_. The driver
	must be one that *odbcinst -q -d* lists. The other keywords are *Server*,
	*Servername*, *DBCName*, *Port*, *Socket*, *Database*, *UID*, *User*, *Username*,
	*SSLmode*, *SSLverify* and *ForceTLS*. Any other could make a driver load or write
	a file, and belongs in a data source. So does a value with *;*, *=* or a brace.

	An SQLite file must exist, in UTF-8; *sqlite3 shop.db VACUUM* makes an empty one. Whoever
	may write an address can reach any SQLite file that the agent's user can.

*mode*
	*load* refuses a table that has rows, *append* adds to them, and *replace*
	removes them first. *merge* puts each row in the place of the one with its key:
	*key_columns*, or else the target's primary key. Each creates a missing table.

	*merge* deletes nothing, so a row that the source has lost stays on the target. It
	compares keys as the target does, where _a_ and _A_ may be one. Give a table that has no
	key a *mode* of its own, *replace*.

*where*
	One condition in the source's SQL, with no comment and no backslash before a
	quote. On MariaDB, *now()* is the start of the run, in the server's time zone.

*type*
	With *view*, the rows of a view are copied into a table. Use one to mask, leave out
	or convert columns.

*target_map*
	The map of a Teradata table that the mover creates.

*data_streams*
	See CONSISTENCY.

The mode *sync*, *schema follow* and *verify checksum* are refused. *source_charset* and
*target_charset* are ignored, as all text travels as UTF-8.

*discover* lists the tables of the connection's database, or of all if it has none. It
lists no views. MariaDB's sizes are its own estimates, and may be far too low until you run
ANALYZE TABLE.

*check* tries both connections, the columns, the *where* and the rights on an existing
table. It does not read the values.

# MOVING AN APPLICATION

dmfs moves the rows. The tables that it creates are too bare for an application; see
MISSING TABLES. From MariaDB to the kind *postgres*:

. Create the tables yourself, with their defaults, identities and keys. You may choose better
  types, such as boolean for tinyint(1), or an enum with the same labels.
. Write *discover*, set *target_name* if the schema has another name, and write *check*.
. Run the job with the *mode* *replace*. If a value does not fit, mend it or its column, and
  write *restart*.
. While the application is still on the old server, catch up with *merge* and a *where*.
. Stop the application, and run *replace* once more, without any *where*. Only that
  removes the rows that were deleted, and gives all tables the same moment.

Each run moves the target's sequences past the copied values.

# MISSING TABLES

A missing table gets the source's columns, NULL rules and primary key. It gets no
defaults, AUTO_INCREMENT, checks, unique keys, other indexes or foreign keys, and neither
*check* nor *log* lists those. A generated column becomes a plain one. PostgreSQL refuses a
name of more than 63 bytes; use *target_name* for a table, and a view for a column.

Between two systems of one engine, each column keeps its type. Otherwise:

[[ *source*
:[ *PostgreSQL*
:[ *MariaDB*
:[ *SQLite*
|  boolean
:  boolean
:  tinyint(1)
:  BOOLEAN
|  integers, tinyint(1), year
:  smallint, integer, bigint
:  smallint, int, bigint
:  INTEGER
|  bigint unsigned
:  numeric(20,0)
:  \-
:  TEXT
|  decimal(p,s)
:  numeric(p,s)
:  decimal(p,s)
:  TEXT
|  any other decimal
:  numeric
:  decimal(65,30)
:  TEXT
|  float, real
:  real
:  float
:  REAL
|  double
:  double precision
:  double
:  REAL
|  char(n), varchar(n)
:  varchar(n)
:  varchar(n), over 255 longtext
:  TEXT
|  text, enum, set
:  text
:  longtext
:  TEXT
|  json, jsonb
:  json
:  json
:  TEXT
|  uuid
:  uuid
:  char(36)
:  TEXT
|  binary, blob, geometry
:  bytea
:  longblob
:  BLOB
|  bit(n)
:  bit(n)
:  bit(n)
:  TEXT
|  date
:  date
:  date
:  DATE
|  a time of day
:  time
:  time
:  TIME
|  MariaDB's time
:  interval
:  \-
:  TEXT
|  datetime
:  timestamp
:  datetime
:  DATETIME
|  timestamptz, MariaDB's timestamp
:  timestamptz
:  datetime, in UTC
:  TEXT, with +00:00
|  any other
:  text
:  longtext
:  TEXT

A new MariaDB table is InnoDB, with the collation utf8mb4_nopad_bin, so that _a_ and _A_
stay two keys. Text and bytes in its key become varchar and varbinary, which share 750
characters.

SQLite's types are read from the names that its columns were declared with. A column
with no type, or an unknown one, becomes text elsewhere.

# EXACT VALUES

Columns are matched by name, in any letter case. A column that only the target has gets
its default. Under *merge* it keeps its value, unless it has MariaDB's ON UPDATE.

The types may differ, as long as each value fits. These do not:

- A number that would be rounded or is out of range, such as 2 in a boolean. A float
  fits a decimal column if its shortest digits do.
- NaN, the infinities and -0, except in PostgreSQL.
- Text that is too long, is not UTF-8, or has a character that the column lacks. In
  PostgreSQL that includes NUL.
- Text that the column would change: spaces at the end in a char(n), 007 in a number,
  or an enum's label in another letter case.
- A date such as 0000-00-00, or one outside the years 1 to 9999.
- A time with more digits than the column has.

Between two columns of one engine and type, every value fits. JSON that goes into jsonb
keeps its meaning, but not its spaces or the order of its keys. With a key twice, it does not fit.

Some pairs of types are refused before any row is read. A datetime cannot go into a
timestamptz, as its zone is unknown. Bytes cannot go into text. Types that the table above
does not name, such as PostgreSQL's inet, take only their own kind. To get round a refusal,
alter the column, or copy from a view that converts the values.

# CONSISTENCY

A source of the kind *postgres* is read in one snapshot for the whole run, by all streams.

Through ODBC, each table is read in a snapshot of its own. So tables of a source that is in
use may not agree with each other. Tables that the target's foreign keys tie together are
read in one snapshot. The exceptions are into the kind *postgres*: a group with an *append*
or a *merge* in it, with a table of another owner, or with *data_streams*.

Several streams cannot share such a snapshot. So a table has one stream, and *log* says so.
If you set *data_streams*, the streams read ranges of the primary key's first column, each
at its own moment. Do that only for a table that is at rest.

A table that is altered on either side after the run began fails. Write *restart*.

# REPLICAS AND OTHER NAMES

A job does not write into a table that its own rows come from. So it refuses a target that
it also reads, that shares partitions with one that it reads, or that a copied view may read,
if the source is:

- the target itself, through another address or another path to an SQLite file;
- a MariaDB replica of the target, also a stopped one or one at the end of a chain;
- another node of the target's Galera cluster;
- a PostgreSQL standby of the target, or a subscriber to that table of it.

That needs no special right. Another *target_name* is allowed, and so is copying a table back
from a replica after it was dropped.

A MariaDB server counts as the target's replica if the target has logged or applied a
transaction in its *gtid_slave_pos*. A promoted replica keeps that position, so run
*SET GLOBAL gtid_slave_pos = ''* on it before you copy it onto its old primary. Two replicas of
one primary can look related too, and so can two primaries with one *server_id*. Then read
from the source's primary.

dmfs cannot recognize a stopped replica that has never applied a transaction, a database that
*replicate_rewrite_db* has renamed, or a subscriber's subscriber.

# TARGETS THROUGH ODBC

Each table changes in one transaction, on one session. *replace* uses DELETE, so readers see
the old rows until the end. A table without transactions, such as MyISAM's, is refused. So is
one with triggers or a generated column, which could change the values.

Tables that foreign keys tie together are published together, when the run's other tasks are
done. Their keys are suspended meanwhile, so nothing cascades. They are checked before the
commit, and so are keys from tables outside the job. That takes SELECT on those.

If a mover is lost during an *append*, dmfs cannot ask what became of it. Look at the table,
and write *restart* _OBJECT_.

*MariaDB*
	A missing table is filled under the name _dmfs_stage\_..._, and then renamed. The
	next run drops one that a killed mover has left. *merge* needs the right CREATE
	TEMPORARY TABLES.

	MariaDB hides the foreign keys of tables on which the user has no right. So *replace*
	and *merge* need LOCK TABLES on the database, with which dmfs learns whether the table
	has such a key; that holds up no reader or writer. If it seems to have one, the table is
	refused. Grant SELECT on the other table, or REFERENCES ON \*.\*, which shows every key
	and no row, and makes LOCK TABLES needless. A *merge* needs none of this if the table's
	only indexed columns are those of an integer key.

	A timestamp column is written in UTC. So unless that is the server's zone, a table with
	one is refused if a column that only the target has would get now() as a datetime, date or
	time. Make that column a timestamp.

*SQLite*
	A file takes one writer at a time, and the other tasks wait for it.

*PostgreSQL*
	Suspending keys takes a superuser, and partitioned tables are refused. The kind
	*postgres* has neither limit.

# TERADATA

*None of this has been run against a Teradata system or its ODBC driver.* It follows
Teradata's manuals. It is tested against PostgreSQL, with views shaped like DBC's and the
statements that only Teradata has rewritten. Try it on a small table first.

The codes by which DBC.ColumnsV gives a column's type, character set and letter case were
not checked against the manuals. A column with a type code that dmfs does not know is refused.

A system of the kind teradata is reached through the data source that has the name of its
*address*. For a system that tdload uses too, give the data source the name of the TDPID:

```
[prod]
Driver = Teradata Database ODBC Driver 17.20
DBCName = prod
UID = mover
PWD = $tdwallet(dmfs_prod_mover)
```

The mover's sessions use UTF-8 and Teradata mode, whatever the data source and the
job's character sets say. The user needs SELECT on DBC's DBCInfoV, MapsV, TablesV,
TableSizeV, ColumnsV, IndicesV, TriggersV and SessionInfoV.

## Discover

A system's *discover* sets *amps*, *version* and, from 16.10 on, *maps*. It fills
*tables.csv* with each table's *size*, *multiset*, *lobs*, *partitioned* and
*source_map*. A job's *discover* lists the tables with all of those but the map.

Teradata's own databases and dmfs's staging tables are left out. Tables that the user
may not read are not; use *select* for those. *lobs* is yes for a BLOB, CLOB, JSON, XML,
DATASET or ST_Geometry column, so such a table is planned for *jdbc*. *multiset* comes
from CheckOpt in DBC.TablesV, whose meaning was not found in the manuals. If it is wrong,
a task fails for the duplicate rows that Load drops.

## Copying

Teradata can be the source, the target or, with *jdbc*, both. *load*, *append*, *replace*
and *merge* each change a table in one transaction. A table has one stream, and is read
under a read lock. The key is the primary key, or else a unique primary index.

[[ *Teradata*
:< *Created in PostgreSQL as*
|  BYTEINT, SMALLINT, INTEGER, BIGINT
:  smallint, smallint, integer, bigint
|  DECIMAL, NUMBER
:  numeric
|  FLOAT
:  double precision
|  CHAR, VARCHAR
:  character varying; a CHAR loses its padding
|  CLOB, XML
:  text
|  JSON
:  json
|  BYTE, VARBYTE, BLOB
:  bytea
|  DATE, TIME, TIMESTAMP
:  date, time, timestamp
|  TIMESTAMP WITH TIME ZONE
:  timestamp with time zone, which keeps the instant but not the offset
|  TIME WITH TIME ZONE
:  text

A TIME or TIMESTAMP without a zone is copied as the session's time zone shows it.

These are refused before anything is written:

- a view, as the dictionary has no types for one;
- a column of any other type, such as INTERVAL, PERIOD, ARRAY or ST_Geometry;
- a target's column that is a GENERATED ALWAYS identity;
- a target's column that is UPPERCASE, JSON, XML, WITH TIME ZONE or a NUMBER with no
  scale, unless the source's is a Teradata column of the very same type.

A table that the mover creates is multiset. It has the source's columns, NULL rules and
key, but not its other indexes or its partitioning; create a large one yourself. From
other engines, text of more than 2,000 characters becomes a CLOB, a number with no limit
DECIMAL(38,18), and a timestamp with a zone a TIMESTAMP in UTC. If the mover is killed
while it fills a new table, it leaves a table *dmfs_stage_*\*. The next run drops that,
unless its user has another session on the target as it begins.

Teradata checks its foreign keys at each statement, so *replace* fails on a table whose
rows others refer to.

# LIMITS

A stream takes under 64 MB, whatever the size of its table, and about five times its longest
row more.

MariaDB's driver holds a whole result in memory. So a table is read in pages, by its primary
key. A view, a MyISAM table or a table without a key goes through a temporary table on the
server, which takes as much room and is slower.

# SEE ALSO

*dmfs*(5), *dmfs-postgres*(7), *dmfs-rules*(7), *dmfs-tdload*(7), *odbc.ini*(5), *isql*(1)
