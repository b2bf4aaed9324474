dmfs(1)

# NAME

dmfs - bulk data movement, controlled through a filesystem

# SYNOPSIS

*dmfs* [*-f*] [*-o* _OPTIONS_] [_SOURCE_] _MOUNTPOINT_

# DESCRIPTION

*dmfs* mounts a tree in which database systems, jobs and load slots are
directories. Write a job's table sizes, and read the sessions, data streams and
agents for each table, with the reason for every number. Start the job, and dmfs
runs it without overloading a target. *dmfs*(5) describes every file.

When the command has succeeded, the mount is ready for use. A dead dmfs
mount at _MOUNTPOINT_ is detached first. *fusermount3 -u* _MOUNTPOINT_, SIGTERM,
SIGINT or SIGHUP ends it. _SOURCE_ is only a label, for fstab.

However the daemon ends, its running movers end too, and those tasks have failed.
Queued tasks go on at the next mount, which first waits for the old movers to be
gone.

# OPTIONS

*-f*
	Stay in the foreground.

*-o state=*_DIR_
	Where everything is stored. It is created with mode 0700, serves one daemon at
	a time, and may not be inside the mount. The default is
	*$XDG_STATE_HOME/dmfs*, that is *~/.local/state/dmfs*.

*-o movers=*_DIR_
	Your own movers, which go before installed ones of the same name; see *dmfs-mover*(7). The
	default is *$XDG_CONFIG_HOME/dmfs/movers*, that is *~/.config/dmfs/movers*.

*-o allow_other,group=*_NAME_
	Let the members of this group read, write and lock. Other users get no
	access. Without these, only the mounting user has any. A user other than root
	needs *user_allow_other* in */etc/fuse.conf*. Movers run as the mounting user,
	with that user's passwords and ssh keys, whoever starts the job. Members choose
	the addresses that those passwords are sent to, so trust them with the passwords.

*-h*, *--help*, *-V*, *--version*
	Show the usage, or the version.

Other options go to libfuse; see *mount.fuse3*(8). *default_permissions* is
refused, as it would silence file watchers.

# STATE

The state is one SQLite database, *state.db*, with its write-ahead log. A write
that has returned survives *kill -9*. It survives a power cut a second later,
or as soon as *fsync*(2) returns.

A state that is in use, damaged or from a newer dmfs is refused, and left as it
is. While its disk is full or read-only, writes and new locks fail, and no task
starts or ends; all goes on once the cause is gone. A task whose mover cannot be
started for lack of processes or descriptors fails, and *restart* runs it again.

To back up the settings, copy *site.json* out of the mount. To keep the history
of runs too, copy the state directory while nothing is mounted.

# STARTING AT BOOT

With a line in */etc/fstab*, or with *mount -t fuse.dmfs*:

```
dmfs  /mnt/dm  fuse.dmfs  state=/var/lib/dmfs,allow_other,group=dba  0 0
```

Or with *systemctl enable --now dmfs*, which mounts */mnt/dm* as root, with the
state in */var/lib/dmfs* and movers in */etc/dmfs/movers*. To run it as a user of
its own, who owns the mount point, give *systemctl edit dmfs* this:

```
[Service]
User=dmfs
Environment=OPTIONS=state=%S/dmfs,movers=%E/dmfs/movers,allow_other,group=dba
```

# DATA MOVER'S COMMANDS

[[ *Data Mover*
:< *dmfs*
|  create
:  mkdir jobs/J; cp job.xml jobs/J/job.xml
|  edit
:  echo 4 > jobs/J/data_streams, or edit job.xml or job.json
|  move
:  create, then start
|  start, stop, restart
:  echo start > jobs/J/ctl
|  start -sync
:  echo start > jobs/J/ctl && cat jobs/J/wait
|  status
:  cat jobs/J/status
|  list_jobs
:  grep . jobs/\*/state
|  list_job_steps
:  cat jobs/J/plan jobs/J/explain
|  list_job_definition
:  cat jobs/J/job.xml
|  list_tasks
:  cat slots/\*/holders slots/\*/queue
|  list_agents
:  grep . agents/\*/online agents/\*/running
|  list_configuration
:  grep . config/\* slots/\*/limit
|  save_configuration
:  echo 5 > config/load_slots; echo 3 > slots/S/limit

# WHERE THE INPUTS COME FROM

These are from Teradata's manuals, and were never run against a real system.

```
-- systems/S/amps
SELECT HASHAMP() + 1;
-- systems/S/maps
SELECT MapName, NumberOfAMPs FROM DBC.MapsV;
-- jobs/J/objects.csv; save it as BTEQ or any other client prints it
SELECT DatabaseName, TableName, SUM(CurrentPerm)
FROM DBC.TableSizeV WHERE DatabaseName = 'sales' GROUP BY 1, 2;
```

*max_load_tasks* and *max_load_awt* are MaxLoadTasks and MaxLoadAWT in DBS Control.
*DBC.TablesV.CheckOpt* is said to be Y for a *multiset* table, but no manual was
found that confirms it. For PostgreSQL, write *discover* to the job's *ctl*.

# EXIT STATUS

0 if the mount answers, or with *-f* if it ended in order; otherwise 1.

# SEE ALSO

*dmfs*(5), *dmfs-formats*(5), *dmfs-rules*(7), *dmfs-mover*(7), *dmfs-agents*(7),
*dmfs-postgres*(7), *dmfs-tdload*(7), *fusermount3*(1), *flock*(1)
