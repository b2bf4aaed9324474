dmfs(1)

# NAME

dmfs - bulk data movement, controlled through a filesystem

# SYNOPSIS

*dmfs* [*-f*] [*-o* _OPTIONS_] [_SOURCE_] _MOUNTPOINT_

# DESCRIPTION

Mount dmfs on an empty directory, work in it, and unmount it:

```
mkdir dm && dmfs dm
cat dm/README          # the commands to start with
fusermount3 -u dm
```

In the mount, database systems, jobs and load slots are directories. You write a
job's tables and their sizes, and read back the sessions, data streams and
agents for each table. When you start the job, dmfs runs it without overloading
the target. *dmfs*(5) describes every file. If a command fails, the last line of
the file *errors* says why.

The mount is ready as soon as *dmfs* returns. Everything that you set is stored,
and is there again at the next mount.

# OPTIONS

*-f*
	Stay in the foreground.

*-o state=*_DIR_
	Where to store everything. The default is *$XDG_STATE_HOME/dmfs*, which is
	usually *~/.local/state/dmfs*. dmfs creates the directory with mode 0700. It
	must be outside the mount, and only one dmfs can use it at a time.

*-o movers=*_DIR_
	Where your own movers are; see *dmfs-mover*(7). dmfs looks here before it
	looks among the installed ones. The default is *$XDG_CONFIG_HOME/dmfs/movers*,
	which is usually *~/.config/dmfs/movers*.

*-o allow_other,group=*_NAME_
	Let the members of this group read, write and lock; see SHARING A MOUNT.

*-o allow_other,readers=*_NAME_
	Let the members of this group read, but neither write nor lock.

*-h*, *--help*
	Show the usage.

*-V*, *--version*
	Show the version.

_SOURCE_ is only a label, for fstab. Other options go to libfuse; see
*mount.fuse3*(8). dmfs refuses *default_permissions*, because file watchers
would get no events with it.

# STOPPING

To stop dmfs, unmount it, or send it SIGTERM, SIGINT or SIGHUP. Just after a
change, while dmfs tells file watchers of it, an unmount may fail as busy; try
again, or use *fusermount3 -uz*.

Running movers always end with dmfs, even if it is killed, and their tasks fail.
Queued tasks stay queued. The next mount waits until the old movers are gone,
and then runs them; for movers on other hosts, see *dmfs-agents*(7). To run the failed tasks again, write *restart* to the job's
*ctl*.

If dmfs was killed, just mount it again. It removes the dead mount by itself.

# STARTING AT BOOT

Add a line to */etc/fstab*; *mount -t fuse.dmfs* takes the same options:

```
dmfs  /mnt/dm  fuse.dmfs  state=/var/lib/dmfs,allow_other,group=dba  0 0
```

Or run *systemctl enable --now dmfs*. That mounts */mnt/dm* as root, with the
state in */var/lib/dmfs* and your movers in */etc/dmfs/movers*. To run it as
another user, make that user the owner of the mount point, run
*systemctl edit dmfs*, and enter this:

```
[Service]
User=dmfs
Environment=OPTIONS=state=%S/dmfs,movers=%E/dmfs/movers,allow_other,group=dba
```

To start jobs at set times, see *dmfs-recipes*(7).

# SHARING A MOUNT

By default, only the user who mounted dmfs can use it. *-o allow_other,group=dba*
lets the group _dba_ in as well. Unless root mounts it,
*/etc/fuse.conf* must have the line *user_allow_other*.

Add *readers=prometheus*, for example, to let a second group read everything and
change nothing. That is enough for monitoring. *ls -l* then shows the files as
readable by all, but dmfs lets in only the two groups.

Movers always run as the user who mounted dmfs, with that user's passwords and
ssh keys. A member of the group can change a system's address, and so have those
passwords sent to any host. Let in only people whom you trust with them.

# STATE AND BACKUPS

To back up the settings, copy *site.json* out of the mount. To keep the history
of runs too, unmount and copy the state directory.

The state is one SQLite database, *state.db*, and its write-ahead log. Once a
write has returned, *kill -9* cannot undo it. A power cut cannot undo it either
once a second has passed, or once *fsync*(2) has returned. When you remove a
large job, the state gives the space back within seconds.

dmfs refuses to mount a state that is in use, damaged, or from a newer dmfs. It
leaves such a state as it is.

While the state's disk is full or read-only, writes and new locks fail, and no
task starts or ends. Make room, and everything goes on. If the machine has too
few processes or file descriptors to start a mover, that task fails; *restart*
runs it again.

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

Write *discover* to a job's *ctl*, and dmfs finds the tables. For a Teradata system,
*discover* in its own *ctl* also finds its AMPs, version and maps. That needs an ODBC
data source on the agent; see *dmfs-odbc*(7).

Without one, use these queries. They come from Teradata's manuals, and were
never run against a real system.

```
-- systems/S/amps
SELECT HASHAMP() + 1;
-- systems/S/maps
SELECT MapName, NumberOfAMPs FROM DBC.MapsV;
-- jobs/J/objects.csv; save it as BTEQ or any other client prints it
SELECT DatabaseName, TableName, SUM(CurrentPerm)
FROM DBC.TableSizeV WHERE DatabaseName = 'sales' GROUP BY 1, 2;
```

Take *max_load_tasks* and *max_load_awt* from MaxLoadTasks and MaxLoadAWT in DBS
Control. For *multiset*, look at *DBC.TablesV.CheckOpt*. It is said to be Y for a
multiset table, but Teradata's manuals were not found to confirm that.

# EXIT STATUS

0 if the mount is ready, and 1 if it is not. With *-f*, 0 means that dmfs was
stopped in the normal way.

# SEE ALSO

*dmfs*(5), *dmfs-recipes*(7), *dmfs-formats*(5), *dmfs-rules*(7), *dmfs-mover*(7), *dmfs-agents*(7),
*dmfs-postgres*(7), *dmfs-tdload*(7), *fusermount3*(1), *flock*(1)
