dmfs-formats(5)

# NAME

dmfs-formats - the documents that dmfs reads and writes

# DESCRIPTION

*objects.csv*, *job.xml*, *job.json*, *system.json* and *site.json* each hold
many settings. What they read can be written back, and then changes nothing.

A document is taken whole or not at all. *errors* gives the line, the column and
the cause of a refusal; in *objects.csv* the column counts cells. What was
skipped or ignored is noted in the job's *log*, up to 40 notes a write.

The shapes of BTEQ's reports and of Data Mover's XML follow Teradata's public
manuals. They were never run against a real Teradata system.

# NAMES AND NUMBERS

An object's name is _DATABASE.TABLE_, or one part for a database. A part that
holds a dot or a quote, or starts or ends with a space, goes in SQL's double
quotes: *sales."lines.2026"*. One with a control character is *U&"a\\000Ab"*.

A size is bytes, or has a unit from K to E, counted in 1024s however it is
spelt: *120G*, *1.5 TB*, *64MiB*. Digits may be grouped and have an exponent:
*1,073,741,824.*, *1.073.741.824*, *1.07374182400000E 009*.

What has two readings is refused: *1,234 GB*; *1.234 GB* in a table separated by
semicolons; and *512.000* bytes anywhere else.

# OBJECTS.CSV

The text is UTF-8, with any line ends. Cells are separated by commas,
semicolons, tabs, pipes or two spaces, or stand under the dashes of a BTEQ
report. The aligned output of *psql*(1) works as it is.

The header may stand under up to 100 lines of titles. Order, letter case, spaces
and underscores in it do not matter.

[[ *Column*
:< *Headings*
|  whole name
:  name, object, object_name; or a table column alone
|  database
:  database, database_name, db, schema, schemaname, table_schema
|  table
:  table, table_name, relname, name
|  size
:  size, bytes, CurrentPerm, Sum(CurrentPerm), pg_total_relation_size, Size (GB)
|  AMP
:  Vproc, AMP
|  a setting
:  the name of any of an object's settings

Other columns are ignored, unless one looks like *where*, *target_name*, *exclude*
or *mode* misspelt. That is refused, as are two columns with one meaning. A database
column without a table column gives objects of the type *database*. Without a
header, rows are _name,size_, and each needs a size or a name of two parts.

An empty cell, *?*, *-*, *NULL* and *\\N* unset. A column that is left out, or
that a short row does not reach, changes nothing. With an AMP column the sizes
of one name are summed; otherwise a repeated name is refused.

These lines are skipped:

- empty rows, dashes, repeated headers, *(6 rows)*, *sep=;*, and lines that start
  with three asterisks, or with *#* and a space;
- rows without a name, and totals: *Total*, *Grand total*, *Summe* and the like
  as the whole name, and the table *All* of DBC.AllSpaceV. *sales.total* is a
  table. So is *Total* in a table column beside a database, unless its size is
  the sum of two or more rows of that database just above it.

An error message from BTEQ or *psql*(1) is refused, as is other text that is no
row, and input that is only blank or skipped lines. A header alone means no
objects.

Read, the file has *name*, *size*, and each column that some object uses. A cell
that a spreadsheet would run, or that would be skipped or unset as above, starts
with an apostrophe, which writing takes off again: *'=x*, *'Total*.

# JSON

Keys are the names of the files, nested as the tree is, and sorted. What is
unset is left out. An unknown or repeated key is refused. A value may be a string
as its file takes it (*"120G"*), or a number, a boolean or a list of lines;
*null* unsets.

*job.json*
	Replaces all of the job's settings. If it has *objects*, a list whose
	entries each have a *name*, it replaces the objects too.

*system.json*
	Replaces all of the system's settings. Its slots' *limit* is not among them.

*site.json*
	Adds and updates what it names, and removes nothing.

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

These set their settings only where they are present: *data_streams*,
*preserve_column_case* and *skip_error_records* in *aster_options*;
*transfer_method* in *hadoop_options*; and a table's *allowTptLoadForMultiset*,
which when true sets *multiset* to *no*.

A table with its own WHERE clause or target, inside a database that is copied
whole, becomes an object and is excluded from the database.

Passwords are dropped. *job_name* and users are ignored, as are the elements
that describe an Aster or Hadoop system: name that system in *source* or
*target*. An unknown element that selects rows or their target, such as a
journal, is refused by name; other unknown elements are ignored. A DOCTYPE is
refused.

Where an element cannot say one of the settings in the table, the file reads an
XML processing instruction in its place, with the value escaped as in a URI:
*<?dmfs type journal?>*, *<?dmfs force_utility tdch?>*. Only dmfs heeds these. In
particular, Data Mover would take any name of one part for a whole database.

No source confirms *dmEdit*, *target_database*, the character sets, the place of
the Aster and Hadoop options among the elements, or *sql_where_clause* in a view.

# LIMITS

A name takes 255 bytes, a value 64 KiB and a document 256 MiB. A job has at most
1,000,000 objects, and *site.json* 100,000 each of systems, agents and jobs. A row
takes 512 KiB and 256 columns. XML may be nested 32 deep, with 16 attributes and
16 KiB in a tag, and 4,096 different names.

# SEE ALSO

*dmfs*(1), *dmfs-mover*(7)
