dmfs-mover(7)

# NAME

dmfs-mover - how to write a program that copies objects for dmfs

# DESCRIPTION

A _mover_ copies one object. It is an executable file in a movers directory: the
one given with *movers=* (see *dmfs*(1)), or else the installed one. A job's
*mover* file names it. dmfs decides when it runs and with which numbers; the
mover decides nothing about load.

A mover runs in */*, without arguments. On a local agent it runs as the user who
mounted dmfs, with the daemon's environment; for other hosts see *dmfs-agents*(7).

To end a mover, dmfs sends SIGTERM to it and to every process that it started,
and SIGKILL five seconds later. The same happens to whatever it leaves behind
when it exits, and when the daemon dies. Its slot is free only after that.

# PLAIN MOVERS

Any executable is a plain mover. Each task starts it anew on a single agent, with
empty input and the variables below. Exit status 0 means that the object is copied.
Otherwise the object's *error* gives the status and the last line of standard
error, or of standard output if there was none. A mover that was sent SIGTERM
has failed, whatever its status. dmfs cannot know what a failed one has added, so
*retries* does not apply to its tasks in mode *append*.

*DMFS_JOB*, *DMFS_OBJECT*, *DMFS_AGENT*
	The names of the job, the object and the agent.

*DMFS_TARGET_NAME*
	The object's name on the target; its own name unless *target_name* is set.

*DMFS_WHERE*
	The condition, without the word WHERE. Empty for all rows.

*DMFS_MODE*, *DMFS_UTILITY*
	As in the plan.

*DMFS_SOURCE*, *DMFS_TARGET*
	The systems' addresses.

*DMFS_DATA_STREAMS*, *DMFS_SOURCE_SESSIONS*, *DMFS_TARGET_SESSIONS*
	The plan's numbers; *-* where one does not apply.

*DMFS_TASK*
	The task as JSON; see below.

All of these are users' text. Quote them, and put *--* before them in a command.

Two kinds of line on standard output are for dmfs. All other output goes to the
job's *log*: of each task or step the first 32 KiB at once, and the last ten
lines when it ends.

*progress* _BYTES_
	So many bytes are copied by now. It moves the bar in *status*.

*used* _JSON_
	The mover uses other numbers than the plan's. The object may have
	*data_streams*, *source_sessions* and *target_sessions*. *status* shows them.

# THE TASK

```
{"job": "nightly", "run": 3,
 "source": {"name": "prod", "kind": "teradata", "address": "prod",
            "user": "mover", "charset": null},
 "target": {"name": "dr", "kind": "teradata", "address": "dr",
            "user": null, "charset": "UTF8"},
 "object": "sales.orders", "database": "sales", "table": "orders",
 "target_name": "sales.\\"orders.2026\\"",
 "target_database": "sales", "target_table": "orders.2026",
 "type": "table", "size": 128849018880, "where": null, "exclude": [],
 "mode": "load", "utility": "tptapi_update", "load_slot": true,
 "data_streams": 8, "source_sessions": 37, "target_sessions": 33,
 "options": {}, "agent": "local"}
```

*database*, *table*, *target_database* and *target_table* are the parts of the
names with their quoting taken off. For a name of one part, the table is null.
Null also stands for what is unset or does not apply. Later versions may add
keys.

# DECLARING MORE

A file _NAME_*.json* beside the mover _NAME_ declares what else it can do:

```
{"utilities": ["copy"],
 "steps": ["begin", "end", "shares", "discover"]}
```

*utilities*
	A job whose *mover* is *auto* uses this mover for these utilities.

*steps*
	With this key, even an empty list, the mover stays alive between tasks and
	takes requests. Without it, the mover is a plain one.

# REQUESTS

Such a mover gets none of the variables above. It reads one request at a time
from standard input, as one line of JSON with the key *step*, and exits at the
end of its input. One process serves one run of one job; several run side by
side. A process that has had no request for a second, or whose run has ended,
holds no slot: its input is closed, and SIGTERM follows two seconds later.

While it works it may print *progress* and *used*. It ends each request with one
of these lines on standard output, of at most 1 MiB:

*done* [_JSON_]
	The step succeeded. The JSON value is its _result_.

*failed* _MESSAGE_
	The step failed. The message becomes the object's *error*. dmfs then ends the
	process, so clean up first. After *copy* or *finish* in mode *append*, this line
	promises that no row was added, and the task may be tried again. If you cannot
	be sure, print the reason and exit. That fails the task for good.

Every such mover answers *copy*:

*{"step": "copy", "task":* _TASK_*}*
	Copy the whole object, on this agent.

## shares

A task that is planned for several agents goes in three stages in place of
*copy*. Each request has the *task*.

*prepare*
	Goes to the first agent. Its result is *prepared* in the requests below.

*share*
	Goes to every agent at once, the first included. The key *share* holds
	*index* and *count*, this agent's *data_streams*, *source_sessions* and
	*target_sessions*, and *first_stream*, counted from 0. *progress* counts this
	share's bytes alone.

*finish*
	Goes to the first agent when every share is done. Publish the object.

*abort*
	Goes to the first agent, perhaps to a new process, if *prepare* was done and
	*finish* was not. The other shares have been ended by then. It has 30
	seconds. It is not sent if the daemon dies, so let the next run clean up too.

## begin

*begin* comes before a run's first task, and again if the run goes on after the
daemon's death. It has *job*, *run*, *source*, *target*, and *objects*: the
tasks that are not completed, each without those four keys and *agent*. Some may
have failed already, and will get no request. Its result is
*context* in every later request of the run. The process that answered it gets
no task and stays until the run ends, so it can hold a snapshot open. If it
fails, so do the tasks that waited for it, and the next task asks again. After
three failures, plus the job's *retries*, the remaining tasks fail with the same
error. The wait counts towards a task's *timeout*.

Before it is done, it may leave a note for any object. The requests of that
object's task then have it as *note*.

*note {"object":* _NAME_*, "note":* _JSON_*}*

## end

Objects that depend on each other may have to appear together. A mover that
declares *end* may answer *copy* or *finish* with a third line:

*deferred* [_JSON_]
	The rows are staged. The task gives up its slot, but is not completed.

When no other task of the run is left, and some were deferred, *end* goes to one
process, inside one load slot if any of them needed one. It has *job*, *run*,
*source*, *target*, *context*, *publish*, and *deferred*: a list of *{"task":*
_TASK_*, "result":* _JSON_*}*. If *publish* is false, the run was stopped: clean
up, within 30 seconds; those tasks are cancelled. Otherwise publish, and print a
line for each object as soon as its fate is certain. One that has no line when
the step ends has failed, or is cancelled if *stop* ended the step. The step may
take the job's *timeout* for each object.

*settled {"object":* _NAME_*, "error":* _MESSAGE_ or *null}*

## discover

*discover* has *job*, *source* and *target* (which may be null). Print a line for
each object of the source, with any other object setting as a further key. The
step takes no slot, and may last the job's *timeout*.

*object {"database": "sales", "table": "orders", "size": 8192}*

# EXAMPLE

The source has a whole plain mover, _examples/movers/files_. The shortest is:

```
#!/bin/sh
exec my-copy --sessions "$DMFS_TARGET_SESSIONS" -- "$DMFS_OBJECT"
```

A mover that stays alive, with *{"steps": []}* as its declaration:

```
#!/bin/sh
while read -r request; do
	table=$(printf '%s' "$request" | jq -r .task.table)
	if my-copy -- "$table" </dev/null >&2; then
		echo done
	else
		echo "failed my-copy ended with status $?"
	fi
done
```

# SEE ALSO

*dmfs*(1), *dmfs*(5), *dmfs-postgres*(7), *dmfs-tdload*(7)
