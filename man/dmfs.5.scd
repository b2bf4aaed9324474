dmfs(5)

# NAME

dmfs - the files of a dmfs mount

# SYNOPSIS

```
cd /mnt/dm/jobs/nightly
echo check > ctl; cat findings    # would it work?
echo start > ctl                  # run it
watch cat status                  # follow it
cat wait                          # fails unless it completes
echo restart > ctl                # do what is left
tail ../../errors                 # why a write failed
```

# DESCRIPTION

```
README  audit  errors  events  metrics.prom  site.json
config/
systems/NAME/
agents/NAME/
slots/SYSTEM/
jobs/NAME/
    aster/  hadoop/
    objects/NAME/
        plan/
```

Below, _rw_ marks a setting or a document that can be written, _r_ a file that can
only be read. A setting that is unset reads *auto*, or the default in brackets; a
list is then empty. *dmfs-rules*(7) says what the settings do to a plan, and
*dmfs-formats*(5) describes the documents.

[[ *Value*
:< *Is written as*
|  count
:  A whole number from 1 to 1000000, unless another range is given.
|  size
:  Bytes, or 120G, 1.5 TB, 64MiB; all count in 1024s. It reads in bytes.
|  time
:  90, 90s, 15m, 2h. It reads in seconds.
|  flag
:  yes, true, on, 1; no, false, off, 0. It reads yes or no.
|  list
:  One entry a line.

# THE ROOT

*README* _r_
	The commands to start with.

*errors* _r_
	Why a command failed. Each line has the time, the path, the reason, and what would
	be accepted. It keeps the last 200 since the mount. dmfs shows all times in UTC.

*audit* _r_
	Who did what. Each change and each command, taken or refused, has a line with the
	time, the user, the path, and the old and the new value. For a document, the line
	says how much changed. It keeps the last 100,000 lines.

*events* _r_
	What changes, as it happens; see WATCHING.

*metrics.prom* _r_
	Slots, queues, sessions, tasks, rows and bytes in Prometheus's text format. For
	each job, it also has the last success, the last duration, and whether it is late or
	its start was refused. A job's name is in the label *dmfs_job*.

*site.json* _rw_
	Every setting of everything, sorted, for git. To roll back, write a saved copy:
	all that it names becomes exactly as it says. What it does not name stays, and
	*audit* lists that. Without its key *complete*, it only adds and updates.

# CONFIG

The directory *config* has:

*load_slots* _rw_ count from 0 (5)
	The slots of a system that has no *limit*. It is Data Mover's
	target.system.load.slots.

*size_medium*, *size_large*, *size_vlarge* _rw_ size
	Where each size class begins. *auto* is 100M, 10G and 100G.

*timezone* _rw_ (UTC)
	The time zone of *hours* and *deadline*, such as Europe/Berlin.

# SYSTEMS

Each directory in *systems* is a database system. No two systems can share a name,
alias or address, whatever its letter case; the attempt fails with EEXIST. If a system
is renamed or removed, idle jobs that name it get a problem.

*kind* _rw_ (teradata) aster hadoop postgres odbc other
	odbc is any database that has an ODBC driver. other is anything that only a mover
	of your own can reach. The letter case of tables' names matters on postgres, odbc
	and other.

*amps*, *vworkers*, *cores* _rw_ count
	A Teradata system's AMPs, an Aster system's virtual workers, and a PostgreSQL
	server's cores.

*version* _rw_
	Such as 16.20 or 17.20.03.01. *auto* is newer than any that a rule names.

*max_sessions* _rw_ count
	The most sessions that dmfs has open on it. That counts tasks, idle movers,
	*discover*, *check*, and the session that holds a run's snapshot. So a PostgreSQL
	or ODBC system needs at least 2.

*max_load_tasks*, *max_load_awt* _rw_ count from 0
	As in DBS Control.

*sqlh* _rw_ flag (yes)
	Whether SQL-H can reach this Hadoop system.

*online* _rw_ flag (yes)
	With no, no task that reads or writes it starts, and no lock is granted. What
	runs goes on. To drain a system, write no, and wait until *running* reads 0.

*address*, *user* _rw_
	What movers connect to, and as whom. An address is a TDPID, a host, a libpq
	URI, or an ODBC data source's name or connection string; *auto* is the system's
	name. Neither can hold a password; see ADDRESSES in *dmfs-formats*(5).

*aliases* _rw_ list
	Its other names and IP addresses.

*maps* _rw_ list
	Lines of _MAP AMPS_.

*tasm_sessions* _rw_ list
	Lines of _OPERATOR CLASS SESSIONS_. The operator is export, load, update or
	arc; the class is a size class; \* stands for all. Of several lines that
	fit, the topmost counts.

*rate* _rw_ size
	The bytes a second of one stream into it. Forecasts use this until runs are measured.

*system.json* _rw_
	These settings as one document.

*tables.csv* _rw_
	The tables that it holds, in the format of *objects.csv*. An object of any job
	that reads from it takes its size and some other values from here, unless it has
	its own. See *dmfs-formats*(5).

*ctl*
	Takes *discover*, which replaces *tables.csv* with what the system has. On
	PostgreSQL it also sets *version* and *cores*. If the role cannot read the
	server's files, an unset *cores* becomes max_parallel_workers. On Teradata it also
	sets *amps*, *version* and *maps*; see *dmfs-odbc*(7).

*log* _r_
	Notes on imports of *tables.csv*, and the output of *discover*.

*running* _r_
	The number of tasks and lost movers that read or write it, and of locks on it.

# AGENTS

Each directory in *agents* is a place where movers run. A new state has one,
_local_. See *dmfs-agents*(7).

*online* _rw_ flag (yes)

*launcher* _rw_ (local) ssh slurm

*host* _rw_
	An ssh destination, or a Slurm node.

*max_tasks* _rw_ count (16)
	The most tasks at once.

*running* _r_
	How many run there now.

# SLOTS

The directory *slots* has a directory for each system, and a symbolic link to that
for each alias.

*limit* _rw_ count from 0
	The system's load slots; *auto* is *config/load_slots*. At 0, nothing gets one.
	Whoever holds a slot keeps it when the limit falls.

*hours* _rw_ list
	Fewer slots at certain times, such as *mon-fri 08:00-18:00 2*; see
	*dmfs-forecast*(7).

*capacity* _r_
	The limit, lowered to what DBS Control and *hours* allow.

*used*, *waiting*, *peak* _r_
	The slots that are held, the tasks and locks that wait for one, and the most
	that were held at once since the mount.

*holders*, *queue* _r_
	Tables of who has a slot and of the next 2000 in line: the job and object, or
	the user, pid and command, and since when. A command is shown without its
	arguments, which may hold passwords. A holder of the kind _lost_ is a mover that
	may still run on a host that does not answer; see *dmfs-agents*(7).

*lock*
	*flock*(2) on it waits for a slot, and holds that until the descriptor is
	closed, however its holder ends. So any program can share the slots:

		flock /mnt/dm/slots/dr/lock ./my-own-load.sh

	*flock -n* and *-w* work, and a shared lock takes a slot like any other.
	Locks of *fcntl*(2) take none. If the daemon dies, the next one counts the slot
	as held until the process that opened the file has ended, so let that
	process wait for its load.

Each job has a line of its own tasks. The longest go first, or the largest until their
times are known. Each user has a line of locks, oldest first. dmfs serves the lines of
the highest *priority* first, and counts locks as medium. Lines of the same priority
take turns. Tasks that need no slot do not wait behind those that do.

A task starts only when its slot, its sessions and its agents are all free. Suppose the
first task in line has a slot free but must wait for sessions. dmfs keeps that slot for
it, or a stream of small tasks could delay it for ever. Other slots are handed out as
usual. Tasks that wait for one target do not delay those of another.

A PostgreSQL run keeps sessions open for its snapshot. So only 8 more such runs of one
priority begin on a target than it has slots. The others wait without a session.

# JOBS

Each directory in *jobs* copies a set of objects from one system to another.

## Settings

*source*, *target* _rw_
	The systems to copy from and to, each by its name, an alias or its address.
	Letter case does not matter.

*source_sessions*, *target_sessions*, *data_streams*, *max_agents_per_task* _rw_ count
	For each object. *auto* has dmfs work them out.

*force_utility* _rw_
	tptapi, tptapi_load, tptapi_update, tptapi_stream, arc, dsa, jdbc, t2t, sqlh,
	tdch, copy, odbc or custom. Aster's two utilities are accepted, but forcing one is a problem.

*multiset* _rw_ flag
	Whether the tables may hold duplicate rows. *auto* means that they may.

*lobs* _rw_ flag (no)
	Whether they have large objects.

*target_indexed* _rw_ flag (no)
	Whether the target table has what Load and Update cannot handle: secondary or
	join indexes, triggers or foreign keys.

*mode* _rw_ (load) append replace merge sync
	What happens to rows that are in the target already. load expects none, append
	keeps them, and replace drops them. merge adds each copied row, or puts it in the
	place of the row with the same key; nothing else changes. sync ends as replace
	does, but writes only what differs; it works only between PostgreSQL systems.

*select* _rw_ list
	Shell patterns on _DATABASE_._TABLE_ for what *discover* takes, such as
	*sales.\**. A leading *!* leaves out. The last line that matches decides. If all
	lines have a *!*, everything else is taken. Letter case matters as the source's
	*kind* says. After a *discover*, the *log* names each line that matched no table.

*schema* _rw_ (create) follow
	What happens to the target's definitions. With create, a missing table is made,
	and none is ever altered. With follow, existing tables also get what is new on
	the source; nothing is dropped or narrowed. See *dmfs-postgres*(7).

*verify* _rw_ (rows) checksum
	How a copy is checked before it counts. With rows, the rows are counted. With
	checksum, a checksum of the source's rows must also match one that is read back
	from the target. The mover does this; see *dmfs-postgres*(7).

*source_charset*, *target_charset* _rw_
	The sessions' character sets.

*mover* _rw_
	The name of a file in a movers directory. *auto* is the mover that declares
	the object's utility. dmfs comes with *dmfs-postgres*(7) for copy,
	*dmfs-odbc*(7) for odbc and jdbc, and *dmfs-tdload*(7) for the TPT utilities.
	*discover* uses the mover of copy for a PostgreSQL source, that of custom for the
	kind other, and else that of odbc.

*timeout* _rw_ time, up to 30 days
	For one attempt of one task. *auto* is none.

*retries* _rw_ count from 0 (0)
	How often a task that fails is tried again, behind the job's other tasks. There is
	no pause, so this does not outlast a server that is down; write *restart* then. An
	agent that cannot be reached costs no attempt. dmfs does not retry an *append* that
	may have added rows, nor tables that fail while they are published together.

*priority* _rw_ high (medium) low

*deadline* _rw_
	By when a run should end: a time of day such as 06:00, or a time such as 4h. A run
	that is late goes on, and dmfs says so.

*tune* _rw_ flag (no)
	Whether dmfs looks for the best number of streams, one step a run.

The directory *aster* has:

*max_sessions* _rw_ count
	Sessions on the Teradata side.

*query_timeout* _rw_ time from 0 to 3600
	*auto* is 1800.

*preserve_column_case*, *skip_error_records* _rw_ flag
	*auto* is no.

The directory *hadoop* has:

*transfer_method* _rw_
	hash, value, partition or amps towards Hadoop; batch_insert or
	internal_fastload from it.

*batch_size*, *mappers* _rw_ count
	*auto* is 10000 and 2.

## Documents

*objects.csv* _rw_
	Every object as a table. It takes a size export as it was saved.

*job.json*, *job.xml* _rw_
	The job's settings and objects, as JSON and as Data Mover's dmCreate.

## The plan

*plan* _r_
	A table with a row for each object. Every column is one word, but for the
	last, which is the object's name. *-* is a value that does not apply.

*plan.json* _r_
	The same, with sizes in bytes, *mode*, *where*, options, and each agent's
	share. null stands for *-*. An object with a problem has only name, size and problem.

*explain* _r_
	For each object, the steps that led to its numbers, and what its *mode* and
	*where* will do to the rows.

*problems* _r_
	What in its settings keeps the job from starting, one a line; or empty. Whether
	there is a mover is found out by *start*, so that any job can be planned.

*forecast*, *forecast.json*, *forecast.svg* _r_
	How long the job will take, and what limits it; see *dmfs-forecast*(7).

## Running

*ctl*
	Takes one command a line. If the command fails, so does the write.

	*check* looks at both systems, changes neither, and fills *findings*. It fails if
	it finds something that would fail a run.

	*discover* replaces the job's objects with the source's tables and their sizes,
	just as a write to *objects.csv* would. Objects of the type *view* stay. If it
	finds no table, it fails. To keep a table out for good, use *select*. An object
	that is found again keeps its settings. No run discovers by itself.

	*start* queues a task for each object, with the plan as it is now. It fails if
	there are problems, if there is no mover, or if the job is queued or running. A
	copy from Aster also needs *multiset* to be no. The refusal also shows in *status*,
	*log*, *events* and the metrics. A task that fails
	does not stop the others, and a run is completed only if every task is. A job
	without objects completes at once.

	*stop* cancels the queued tasks, and ends the movers and all their children,
	with SIGTERM and five seconds later SIGKILL. It returns when they are gone and
	their slots are free, or their agent is lost. On a job that does not run, it does nothing.

	*stop* _OBJECT_ cancels that one task, and the others go on. Unless you restart it,
	the run ends as cancelled.

	*restart* starts a new run of what the last one left undone; see AFTER A FAILURE.
	After a completed run, that may be nothing; *start* copies again.

	*restart* _OBJECT_ queues one failed or cancelled task again, during the run or
	after it. To try a stuck task again before the others are published, write both
	commands together:

		(echo stop sales.orders; echo restart sales.orders) > ctl

	The run waits five seconds for the second line. After a run, *restart* _OBJECT_ also
	queues the tasks that failed only because of that one.

*state* _r_
	new, queued, running, completed, failed or cancelled.

*wait* _r_
	A read returns the job's state once that is neither queued nor running. For
	any state but completed, EIO comes in place of the end of the file, so
	*cat wait* fails.

*status*, *status.json* _r_
	Each task of the latest run, with its progress, rows, rate, time left and the
	numbers that it really uses. One that waits says what for, and one that failed
	says why. Running and failed tasks come first, for *watch cat status*. A task is
	_staged_ while it waits to be published together with others. It holds no slot then.

*history* _r_
	A row for each of the last 1000 runs.

*log* _r_
	Each command with its user, the start and end of each task, the movers' output and
	notes on imports. Follow it with *tail -f*. It keeps the last ten runs, and at most a
	mebibyte. Of a task that prints much, it keeps the start and the end.

*findings* _r_
	What the latest *check* found, errors first. Each line has *error* or *note*,
	then the object or *-*, a colon and a sentence.

*timeline.svg* _r_
	The latest run as a chart: when each task waited and made its last attempt,
	and the slots that the run held. Of more than 40 tasks, the failed and the
	longest are named, and the rest share a band.

# AFTER A FAILURE

Read *status*, mend the cause, and write *restart*. The new run has the settings as they
are now. It skips an object that the last run completed, unless you have changed something
that decides its rows or their place: a system or its *address*, *where*, *target_name*
or *mode*, for example.

dmfs never repeats an *append* unasked if its rows may have arrived. That is so when its
mover was killed or lost, when a plain mover such as tdload failed, and when it was
completed before one of those settings changed. After a loss, the PostgreSQL mover asks the
target what happened. Otherwise the task stays failed, and its *error* says so. Look at the
target, and then write *restart* _OBJECT_. *start* asks nothing: it copies every object.

If the daemon ends, the tasks that were running fail, and the next daemon goes on with the
queued ones. A PostgreSQL run has lost its snapshot then, and is never completed with
tables from two moments. It copies its completed tables again. If one of them is in mode
load or append, the run fails instead, and *restart* copies the rest from a new snapshot.

# OBJECTS

Each directory in a job's *objects* is named _DATABASE_._TABLE_, in its own letter
case. A part that holds a dot or a quote stands in SQL's double quotes. In the
directory's name, / is %2F and % is %25. Listings are sorted by the names' bytes.

*size* _rw_ size

*type* _rw_ (table) view database journal

*dimension*, *partitioned* _rw_ flag (no)
	Whether it is an Aster dimension table, and whether it has a partitioned
	primary index.

*source_map*, *target_map* _rw_
	The name of its map on that system.

*target_name* _rw_
	_DATABASE_._TABLE_ on the target, where that differs.

*where* _rw_
	An SQL condition, of any number of lines, for the rows to copy. It is the only
	text in the mount that is ever run. It runs on the source, as part of a SELECT; on
	PostgreSQL and MariaDB, in a read-only transaction. But *it can call any function
	that the source's role can*. Give that role only rights that everyone who can write
	to the mount may have.

*exclude* _rw_ list
	The tables that are left out of a database.

*key_columns* _rw_ list
	The columns by which merge matches rows. Unset, it is the target's primary key.

*source_sessions*, *target_sessions*, *data_streams*, *max_agents_per_task*,
*force_utility*, *multiset*, *lobs*, *target_indexed*, *mode*, *verify* _rw_
	As for the job. *auto* is the job's.

*state*, *error* _r_
	Its task's state in the latest run, and why that failed. A staged task is running.

*history* _r_
	Its last 30 completed runs between these two systems.

The directory *plan* has *explain*, and one value a file in *class*, *utility*,
*source_sessions*, *target_sessions*, *data_streams*, *agents* and *load_slot*. If
the object has a problem, those fail with ENODATA, so that a script never gets an
invented number.

# WRITING

Every _rw_ file accepts its own content. Keywords may be in any letter case, and a
value may have spaces round it or end in CRLF. *auto* or an empty line unsets a setting.
Writing the default to an unset one leaves it unset. When the writing command has ended,
everyone sees the change, and a crash cannot lose it.

A bad value fails the write, and every later write on that open file. The file stays as it
was, and *errors* says why. Settings that only conflict with each other are not refused:
the plan adjusts, or has a problem. Two lines of one write that give a map or a TASM rule
different numbers are refused.

dmfs can report three faults only when the file is closed, and *echo* ignores that error.
They are a bad last line without a newline, a document that stops short, and a first line
of *objects.csv* that might have been a title.

The shell's *>* does not empty a file; only what is then written replaces it. So a
command that fails without output leaves *objects.csv* as it was. Blank lines alone do not
empty it either; the header alone does. On a list and on *objects.csv*, *>>* adds or
updates. A command that fails halfway leaves the rows that it did write. To rule that out,
write a scratch file and *mv* it.

You can write in blocks, with fsync between them. If a child process writes only a part of
a document, its close fails, but the document is still taken once it is whole. Programs
that write one job's objects at the same time take turns. After two seconds of waiting, a
write gets EBUSY.

Editors and tools set a value in their usual way: *vim*, *nano*, *sed -i*, *perl -i*, *cp*,
*mv*, *install*, *rsync*, *patch* and *tee*. For them, a directory with settings takes
scratch files. A scratch file's name starts with a dot, or ends in ~, _.tmp_, _.new_ or
_.bak_; *mktemp* may choose any name. Any other new name is taken for a misspelt setting,
and fails. Scratch files live in memory until the unmount. If room is short, those older
than an hour are removed. Renaming an empty one onto a setting unsets that; onto a
document, it is refused.

A setting or document never goes away. Renaming it to a backup's name, as *sed -i.bak*
does, makes a scratch copy and leaves it as it is. *rm* fails on it. *chmod*, *chown*,
*touch* and truncating to 0 succeed, and change nothing.

*mkdir* makes a system, agent, job or object, and *mv* renames one. *rmdir* removes one
with all that is in it; *rm -r* does not work. To copy a job, *mkdir* another and *cp* its
*job.json*.

An open file reads one version, also through *sendfile*(2), *splice*(2) and *mmap*(2), and
*stat* gives true sizes. Only *log*, *audit*, *errors* and *events* grow while they are
open, so that *tail -f* follows them.

# WATCHING

When a job's *plan*, *plan.json* or *state*, or a system's *used*, changes for any
cause, the file raises inotify's close_write, also for a watcher of its directory.
So *inotifywait*, *entr* and systemd's path units work. Bursts may merge, but the
last is never lost. A slot that passes straight to the next holder is no change.
Writing the value that a setting has already raises none.

Every reader of *events* gets a line of JSON for each event after its open, and
can *poll*(2) for the next. *cat* gets each line at once, and *tail -f* within a second.
Each line has *seq*, *time* and *event*:

[[ *event*
:< *Further keys*
|  plan
:  job
|  job
:  job, run, state
|  task
:  job, run, object, state, and error if it failed
|  slot
:  system, used, capacity, waiting
|  command
:  job, run, command, user, object if one is named, and error if it was refused
|  late
:  job, run, deadline, and end if that is forecast
|  overflow
:  lost: the reader fell more than 16384 events behind

A signal interrupts a read of *events* or *wait*, and with O_NONBLOCK it gives
EAGAIN. No other file makes a reader wait, so *grep -r* and *tar* get through the
whole mount. *cp -r* and *rsync* may hang on those two; back up with *site.json*.

*sendfile*(2) and *splice*(2) cannot wait, so they fail with EINVAL on *events*, and on
*wait* unless the job has completed. Programs then fall back to *read*(2). The *cat* of
Debian 12's Rust coreutils ignores read errors on every filesystem, so with that one, check
the word that *wait* prints.

# ERRORS

[[ *Error*
:< *Cause*
|  EINVAL
:  A bad value, name, document or command; a job that cannot start; a *check* that
   finds an error.
|  ENOENT
:  A misspelt setting; something that was removed while it was open; a *discover*
   that finds no table.
|  EEXIST
:  A name, alias or address that is taken.
|  EBUSY
:  A job that is queued or running, of which only priority can change; a system
   or agent that is in use; objects that another program is writing.
|  EPERM
:  Removing or renaming a built-in entry; a rename to a bad name, or of bad
   content.
|  EACCES
:  Writing a file that can only be read; a user without access; a member of
   *readers* who writes or locks.
|  ENODATA
:  A value of the plan of an object that has a problem.
|  EFBIG, ENAMETOOLONG
:  Input past a limit.
|  ENOMEM
:  Open files hold too much. *errors* names the one that holds the most; close it.
|  EIO
:  A *discover* that failed, as with a wrong password; *wait* of a job that has not
   completed.
|  ENOSPC, EROFS, EIO
:  The state's disk is full, read-only or failing. Nothing has changed.

# LIMITS

[[ *What*
:< *At most*
|  A name
:  255 bytes
|  A value
:  64 KiB
|  A document
:  256 MiB
|  Objects in a job
:  1,000,000
|  Systems, agents, jobs
:  100,000 of each
|  Scratch files
:  256, and 512 MiB together
|  Memory that open files hold
:  512 MiB together

An open file holds the version that it reads, or what has been written to it. Each version
of a job's objects counts once, about 35 MB for a million. Settings, *ctl* and *errors*
still work when large files are refused. One file alone may take more than the limit, so
that any site can be saved.

# SEE ALSO

*dmfs*(1), *dmfs-formats*(5), *dmfs-rules*(7), *dmfs-recipes*(7), *dmfs-forecast*(7),
*dmfs-mover*(7), *dmfs-agents*(7)
