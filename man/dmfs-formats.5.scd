dmfs-formats(5)

# NAME

dmfs-formats - the documents that dmfs reads and writes

# DESCRIPTION

To give a job its tables, write a list of their names and sizes to *objects.csv*.
A spreadsheet, a BTEQ report or the output of *psql*(1) works as it is:

```
printf 'sales.orders,120G\\nsales.returns,1.5G\\n' > jobs/nightly/objects.csv
psql -c '\\dt+ sales.*' > jobs/nightly/objects.csv
cp nightly.xml jobs/nightly/job.xml      # a job of Data Mover
cp site.json ~/backup/                   # every setting of everything
```

dmfs takes a document whole or not at all. If it refuses one, *errors* gives the
line, the column and the cause. The job's *log* lists what was skipped or ignored,
up to 40 notes a write. You can write back what a document reads; that changes
nothing.

The shapes of BTEQ's reports and of Data Mover's XML follow Teradata's public
manuals. They were never run against a real Teradata system.

# OBJECTS.CSV

The text is UTF-8, with any line ends. Separate cells with commas, semicolons,
tabs, pipes or two spaces, or line them up under a row of dashes. In *errors*, the
column counts cells.

## The header

Without a header, each row is _name,size_. You can leave the size out if the name
has two parts. With a header, columns can come in any order, and up to 100 lines
of titles can stand above it. Letter case, spaces and underscores in a heading do
not matter.

[[ *Column*
:< *Headings*
|  whole name
:  name, object, object_name; or a table column alone
|  database
:  database, database_name, db, schema, schemaname, table_schema
|  table
:  table, table_name, relname, name
|  size
:  size, bytes, CurrentPerm, Sum(CurrentPerm), pg_total_relation_size, Size (GB), total
|  AMP
:  Vproc, AMP
|  a setting
:  the name of any of an object's settings

A database column without a table column gives objects of the type *database*.

Of two columns with one meaning, a schema counts rather than a database,
*table_name* rather than *table*, and a total size rather than another size. A bare
*total* counts only if there is no other size. Any other such pair is refused.

dmfs ignores other columns, with two exceptions. It refuses a column that looks
like *where*, *target_name*, *exclude*, *key_columns* or *mode* misspelt.
And if no column holds
sizes, it refuses one that has numbers, such as *DATA_MB*: rename that to
*Size (MB)*, or remove it. Columns such as *id* and *rows* may have numbers.

## Rows

An empty cell, *?*, *-*, *NULL* and *\\N* unset a setting. A column that is left
out, or that a short row does not reach, changes nothing. A name can stand only
once, unless there is an AMP column: then its sizes are summed.

dmfs skips:

- empty rows, dashes, repeated headers, *(6 rows)* and *sep=;*
- lines that start with three asterisks, or with *#* and a space
- rows without a name
- totals, whose whole name is *Total*, *Grand total*, *Summe* or the like

*sales.total* is a table. If a row could be either a table or a total, dmfs refuses
it as ambiguous. Remove the row if it is a total, or else put an apostrophe before
the name, as in *sales,'All,8192*. The ambiguous rows are:

- a table called *All*, which is how DBC.AllSpaceV gives a sum, *Subtotal* or *null*
- *sales,Total*, if its size is the sum of two or more rows of sales just above it
- *Total,6 tables*
- *Total* in a list whose other names have one part too

dmfs refuses an error message from BTEQ or *psql*(1), other text that is no row,
and input in which every line is skipped. To remove all objects, write a header
alone.

## From psql

dmfs reads *--csv* and aligned output, with any border and line style. It refuses
expanded output (*-x*), rows of more than two cells without their header (*-t*), and
wrapped output in which a cell that it needs is broken.

In lists such as *\\dt+* and *\\d+*, a partitioned table becomes a *table*. A
materialized view or foreign table becomes a *view*. Indexes and sequences are
skipped. These lists show both a partitioned table and its partitions, and the PostgreSQL
mover refuses to copy both. Keep one or the other, or use *discover*.

## Reading it

The file has *name*, *size*, and each column that some object uses. If a
spreadsheet would run a cell, or dmfs would skip or unset it, the cell starts with
an apostrophe: *'=x*, *'Total*. Writing takes that off again.

# TABLES.CSV

Write one export of a system's tables to *systems/*_NAME_*/tables.csv*, and every job
that reads from that system knows their sizes. The format is that of *objects.csv*.
It holds *size*, *multiset*, *lobs*, *partitioned*, *dimension* and *source_map*. A
*type* column only serves to skip rows, and any other setting is refused. Notes go
to the system's *log*.

An object that has no value of its own takes its table's, and only then its job's.
A *database* takes the sum of its tables' sizes. Letter case matters only on the
kinds postgres, odbc and other. *explain* says what came from where.

# NAMES AND NUMBERS

An object's name is _DATABASE.TABLE_, or one part for a database. Put a part in
SQL's double quotes if it holds a dot or a quote, or starts or ends with a space:
*sales."lines.2026"*. One with a control character is *U&"a\\000Ab"*.

A size is bytes, or has a unit from K to E: *120G*, *1.5 TB*, *64MiB*. Every unit
counts in 1024s. Digits may be grouped and have an exponent: *1,073,741,824.*,
*1.073.741.824*, *1.07374182400000E 009*.

dmfs refuses a number that has two readings: *1,234 GB*; *1.234 GB* in a table
separated by semicolons; and *512.000* bytes anywhere else.

# ADDRESSES

dmfs stores no password. Movers take theirs from _~/.pgpass_, a service file,
_~/.odbc.ini_ or Teradata Wallet. So an *address* must have one of these forms:

[[ *Form*
:< *Examples*
|  TDPID or host
:  prod, 10.0.0.1:1025, [::1]:5432, me@host, host:/srv/rows
|  URI
:  postgresql://me@host:5432/shop?sslmode=require
|  connection string
:  host=db port=5432 dbname='my shop'
|  ODBC data source
:  shop, DSN=My Shop, Driver={SQLite3};Database=/srv/shop.db
|  directory
:  /run/postgresql

A URI or connection string can have libpq's keywords, but not *password*,
*sslpassword*, *oauth_client_secret* or the SCRAM keys. It can also have *dsn*,
*driver*, *server*, *servername*, *socket*, *database*, *uid*, *username*, *sslverify*,
*forcetls*, *dbcname*, *dbs_port*, *charset*, *tmode* and *logmech*. For any other keyword,
use a service file or a data source.

A string that has *DSN* or *Driver*, and semicolons between its pairs, is ODBC's. It can
have the same keywords, and no value can hold an equals sign. The mover takes fewer
keywords than that; see *dmfs-odbc*(7).

An alias or an agent's *host* that holds a colon or an equals sign must be such an
address too. A *user* has no comma, colon or equals sign, and a slash only in a
Kerberos name. Names, and all settings but *where*, are refused if they look like a
logon: _user_:_word_@_host_, _tdpid_/_user_,_word_, *password=*_word_, or a line of
_.pgpass_. *errors* does not repeat such text.

If an older state holds a value that is now refused, dmfs replaces it with
*withheld-*_N_*.invalid* at the mount, or drops it from its list. Write it again
without the password.

# JSON

Keys are the names of the files, nested as the tree is, and sorted. What is unset
is left out. A value can be a string as its file takes it (*"120G"*), a number, a
boolean or a list of lines. *null* unsets. An unknown or repeated key is refused.

*job.json*
	Replaces all of the job's settings. If it has the list *objects*, it replaces
	the objects too. Each of those needs a *name*.

*system.json*
	Replaces all of the system's settings. The *limit* of its slots is not among
	them. Its tables change only if there is a list *tables*, as in *site.json*.

*site.json*
	It reads with *"complete": true*, so a saved copy rolls a site back. With that
	key, each system, agent and job that it names becomes exactly as it says: other
	settings are unset, and objects and tables that it does not list are removed. A
	job that has no list *objects* keeps its objects. What the document does not
	name stays, and *audit* lists it.

	Without that key, it adds and updates what it names, and removes nothing.

```
{
  "agents": {"local": {"max_tasks": 8}},
  "config": {"load_slots": 5},
  "jobs": {"nightly": {"source": "prod", "aster": {"query_timeout": 60},
                       "objects": [{"name": "sales.orders", "size": "120G"}]}},
  "slots": {"prod": {"limit": 3}},
  "systems": {"prod": {"amps": 100, "aliases": ["prod-vip"]}}
}
```

# JOB.XML

This is Data Mover's *dmCreate*, in UTF-8 whatever it declares; *dmEdit* is read
alike. Writing it replaces the job's objects and the settings below. An empty or
missing element unsets. Sizes and all other settings stay, and no system changes.

[[ *Element*
:< *Setting*
|  job_priority
:  priority
|  source_tdpid, target_tdpid
:  source, target
|  source_session_charset, target_session_charset
:  source_charset, target_charset
|  data_streams, max_agents_per_task, source_sessions, target_sessions, force_utility
:  the same
|  overwrite_existing_objects
:  mode: true is replace, and false is load
|  aster_options/query_timeout
:  aster/query_timeout
|  hadoop_options/number_mappers
:  hadoop/mappers
|  database, included or all
:  an object of the type database; its excluded tables are its exclude
|  table, included
:  an object
|  views/view, included, with copyData="true"
:  an object of the type view
|  target_name, target_database, view_data_table
:  target_name
|  sql_where_clause
:  where
|  key_columns
:  key_columns; with a WHERE clause, also the object's mode merge

These elements change their settings only if they are there:
*overwrite_existing_objects*; *data_streams*,
*preserve_column_case* and *skip_error_records* in *aster_options*, and
*transfer_method* in *hadoop_options*. So does a table's attribute
*allowTptLoadForMultiset*, which when true sets *multiset* to *no*.

A table with a WHERE clause and *key_columns* is a partial copy, with the *mode* merge.
If you take either off, it has the job's mode again. Any other object keeps its *mode*.

*validate_row_count* and *compare_ddl* need no setting, and cannot turn a check off.
A mover that can count rows and compare definitions always does; see *verify* and
*schema* in *dmfs*(5).

Suppose a database is copied whole, but one of its tables has its own WHERE clause
or target. That table becomes an object, and is excluded from the database.

dmfs drops passwords. It ignores *job_name*, users, and the elements that describe
an Aster or Hadoop system: write that system's name to *source* or *target*
yourself.

dmfs refuses, by name, an element that it cannot follow and that says which rows
are copied or what becomes of the target's rows. Examples are a journal and
*staging_to_target*. Remove the element, and set *mode* to what you mean. Such an element may be empty. Other
unknown elements are ignored. A DOCTYPE is refused.

Data Mover has no element for some values. When you read the file, an XML
processing instruction stands in their place, with the value escaped as in a URI:
*<?dmfs type journal?>*, *<?dmfs force_utility tdch?>*. Only dmfs heeds these.

No source confirms *dmEdit*, *target_database*, the character sets, the place of
the Aster and Hadoop options among the elements, or *sql_where_clause* in a view.

# LIMITS

A name takes 255 bytes, a value 64 KiB and a document 256 MiB. A job has at most
1,000,000 objects, and a system as many tables. *site.json* can have
100,000 each of systems, agents and jobs. A row
takes 512 KiB and 256 columns. XML may be nested 32 deep, with 16 attributes and
16 KiB in a tag, and 4,096 different names.

# SEE ALSO

*dmfs*(1), *dmfs-mover*(7)
