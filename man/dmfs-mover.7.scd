dmfs-mover(7)

# NAME

dmfs-mover - how to write a program that copies objects for dmfs

# SYNOPSIS

```
cat > ~/.config/dmfs/movers/mine <<'END'
#!/bin/sh
exec my-copy --sessions "$DMFS_TARGET_SESSIONS" -- "$DMFS_OBJECT"
END
chmod +x ~/.config/dmfs/movers/mine
echo mine > /mnt/dm/jobs/nightly/mover
```

# DESCRIPTION

A _mover_ is a program that copies one object. dmfs decides when it runs and with
which numbers; the mover only copies. Put it in the directory that *movers=* names
(see *dmfs*(1)), and write its name to the job's *mover*. The source has a whole
one to start from, _examples/movers/files_.

A mover runs in */*, without arguments. On a local agent it runs as the user who
mounted dmfs, with the daemon's environment. For other hosts see *dmfs-agents*(7).

To end a mover, dmfs sends SIGTERM to it and to every process that it started,
and SIGKILL five seconds later. It does the same to whatever a mover leaves behind
when it exits, and when the daemon dies. The slot is free only after that.

Pass the variable *DMFS_KEEPER* on to every process that you start. If the program
that watches over them is killed, dmfs finds them by it.

# PLAIN MOVERS

Any executable is a plain mover. Each task starts it anew on one agent, with empty
input and the variables below.

Exit status 0 means that the object is copied. For any other, the object's *error*
gives the status and the last line of standard error, or of standard output if
there was none. A mover that was sent SIGTERM has failed, whatever its status.

*DMFS_JOB*, *DMFS_OBJECT*, *DMFS_AGENT*
	The names of the job, the object and the agent.

*DMFS_TARGET_NAME*
	The object's name on the target; its own name unless *target_name* is set.

*DMFS_WHERE*
	The condition, without the word WHERE. Empty for all rows.

*DMFS_MODE*, *DMFS_UTILITY*
	As in the plan. Refuse a mode that you do not know.

*DMFS_KEY_COLUMNS*
	For the mode merge: the key, one column a line. Empty for the primary key.

*DMFS_SOURCE*, *DMFS_TARGET*
	The systems' addresses.

*DMFS_DATA_STREAMS*, *DMFS_SOURCE_SESSIONS*, *DMFS_TARGET_SESSIONS*
	The plan's numbers; *-* where one does not apply.

*DMFS_TASK*
	The task as JSON; see THE TASK.

All of these are users' text. Quote them, and put *--* before them in a command.

# WHAT A MOVER CAN SAY

These lines on standard output are for dmfs. All other output goes to the job's
*log*, which keeps the first 32 KiB and the last ten lines of each task or step.

*progress* _BYTES_
	So many bytes are copied by now. It moves the bar in *status*. Without this
	line, a completed task counts with its whole size.

*rows* _COUNT_
	So many rows were written or deleted.

*checksum* _WORD_
	The checksum that both sides agreed on, for a task whose *verify* is checksum.

*used* _JSON_
	The mover uses other numbers than the plan's, and *status* should show them. The
	keys are *data_streams*, *source_sessions* and *target_sessions*.

*waiting* [_TEXT_]
	The task waits for this, such as "a lock on sales.orders, held by pid 4242".
	*status* shows it until a *waiting* with no text.

*memory* _JSON_
	An object of at most 4 KiB for dmfs to keep; see MEMORY.

*target-unchanged*
	If the task fails, it has changed nothing. Without this line, dmfs assumes that
	a failed plain mover may have added rows, and does not repeat an *append*.

*unsafe-to-repeat* _ADVICE_
	If the task fails from here on, a person must look at the table, whatever the
	mode. Neither *retries* nor a plain *restart* runs it again; *restart* _OBJECT_
	and *start* do. Its *error* gives the advice.

*no-retry task*, *no-retry run*
	Another attempt in this run would fail the same way, so *retries* does not
	apply. With *run*, every queued task fails at once with this task's error.

# THE TASK

```
{"job": "nightly", "run": 3,
 "source": {"name": "prod", "kind": "teradata", "address": "prod",
            "user": "mover", "charset": null},
 "target": {"name": "dr", "kind": "teradata", "address": "dr",
            "user": null, "charset": "UTF8"},
 "agent": "local",
 "object": "sales.orders", "database": "sales", "table": "orders",
 "target_name": "sales.\\"orders.2026\\"",
 "target_database": "sales", "target_table": "orders.2026",
 "type": "table", "size": 128849018880, "where": null, "exclude": [], "key_columns": [],
 "mode": "load", "verify": "rows", "utility": "tptapi_update",
 "load_slot": true, "options": {}, "memory": null,
 "data_streams": 8, "source_sessions": 37, "target_sessions": 33,
 "target_map": null, "streams_given": false}
```

*database*, *table*, *target_database* and *target_table* are the parts of the
names with their quoting taken off. For a name of one part, the table is null.
*streams_given* is true if the object or its job sets *data_streams*, and false if
the rules or *tune* chose them. Null also stands for what is unset or does not apply. Later versions may add
keys.

# MEMORY

A mover that copies only what has changed must remember something of its last
copy. dmfs stores a task's *memory* when the task completes, and gives it to the
next task with the same source, target and object name as the key *memory*. A task
that completes without one clears it. A task that fails leaves the old one.

Treat it as a hint that you must check. It can be missing or old, and it can come
from another job with another *where* or *target_name*.

# DECLARING MORE

A file _NAME_*.json* beside the mover _NAME_ declares what else it can do:

```
{"utilities": ["copy"],
 "steps": ["begin", "end", "shares", "inquire", "discover", "check"],
 "holds": {"source_sessions": 1, "target_sessions": 1}}
```

*utilities*
	A job whose *mover* is *auto* uses this mover for these utilities.

*steps*
	With this key, even an empty list, the mover stays alive between tasks and
	takes requests. Without it, the mover is a plain one.

*holds*
	The sessions that the step *begin* keeps open until the run ends.

# REQUESTS

A mover that stays alive gets none of the variables above. It reads one request at
a time from standard input, as one line of JSON with the key *step*, and exits at
the end of its input. It ends each request with one of these lines, of at most
1 MiB:

*done* [_JSON_]
	The step succeeded. The JSON value is its _result_.

*failed* _MESSAGE_
	The step failed, and *has added no row*. The message becomes the object's
	*error*. dmfs then ends the process, so clean up first. If rows may have been
	added, print the reason to standard error and exit instead.

This one, declared as *{"steps": []}*, answers the step that every such mover gets:
*{"step": "copy", "task":* _TASK_*}*.

```
#!/bin/sh
while read -r request; do
	table=$(printf '%s' "$request" | jq -r .task.table)
	# Not "failed", as my-copy may have added some of the rows.
	my-copy -- "$table" </dev/null >&2 || exit
	echo done
done
```

One process serves one run of one job, and several run side by side. Between
requests it holds no slot, but it may keep the sessions of its last request. dmfs
ends it when it has been idle for a second, when its run ends, or when others need
those sessions: its input is closed, and SIGTERM follows two seconds later.

The requests *begin*, *end*, *inquire*, *discover* and *check* all have the keys
*job*, *source*, *target*, *schema* and *timeout*. The first three also have *run*.

## shares

A task that is planned for several agents gets these steps in place of *copy*.
Each request has the *task*.

*prepare*
	Goes to the first agent. Its result is *prepared* in the requests below.

*share*
	Goes to every agent at once, the first included. The key *share* holds
	*index* and *count*, this agent's *data_streams*, *source_sessions* and
	*target_sessions*, and *first_stream*, counted from 0. *progress* and *rows*
	count this share alone.

*finish*
	Goes to the first agent when every share is done. Publish the object.

*abort*
	Goes to the first agent, perhaps to a new process, if *prepare* was done and
	*finish* was not. The other shares have been ended by then. It has 30
	seconds. It is not sent if the daemon dies, so let the next run clean up too.

## begin

Use *begin* to take a snapshot for the whole run. It comes before the run's first
task, and again if the run goes on after the daemon's death. The process that
answers it gets no task, and stays until the run ends.

The request has *objects*: the tasks that are not completed, each without the keys
of the job and the agent. Some may have failed already, and will get no request.
The result is *context* in the run's later requests. Before it is done, the mover
may print:

*note {"object":* _NAME_*, "note":* _JSON_*}*
	The requests of that object's task get this as *note*.

*need-end*
	Send *end* even if no task is deferred.

While it works, it may open one more session on each side than it *holds*. The
wait counts towards a task's *timeout*. If the step fails, so do the tasks that
waited for it, and the next task asks again. After three failures, plus the job's
*retries*, the remaining tasks fail with the same error.

## end

Use *end* for objects that must appear together. A mover that declares it may
answer *copy* or *finish* with a third line:

*deferred* [_JSON_]
	The rows are staged. The task gives up its slot, but is not completed.

When no other task of the run is left, *end* goes to one process. It has one
session on each side, a load slot if a deferred task needed one, and the job's
*timeout* for each object. The request has *context*, *publish*, and *deferred*: a
list of *{"task":* _TASK_*, "result":* _JSON_*}*, each with its *note* if it has one.

If *publish* is false, the run or these tasks were stopped: clean up, within 30
seconds. That request can follow one that has published the others. If it is true,
publish, and print a line for each object as soon as its fate is certain:

*settled {"object":* _NAME_*, "error":* _MESSAGE_ or *null}*
	It may also have *bytes*, *rows*, *checksum* and *memory*. If the object fails
	only because another did, add *"because":* _NAME_, and *status* lists that other one first.
	A *restart* of that object then queues this one too.

An object that gets no line has failed, or is cancelled if *stop* ended the step.

After *need-end*, the request also has *objects*, the tasks that are completed,
and the run fails if the step does. *restart* then sends *end* again. If that run
has no task to do, there is no *begin* and no *context*.

## inquire

If a mover is lost while it commits, nobody knows whether the rows arrived. A mover
that declares *inquire* can find out later. Early in *copy*, *finish* or *end*, it
prints this, at most once for an object:

*receipt {"object":* _NAME_*, "receipt":* _JSON_*}*
	The value identifies the one transaction that will write the object's rows.

After a loss, and again at each *restart*, a new process gets the *task* and its
*receipt*. It has 30 seconds and one session on each side. It answers *done true*
if the rows are in, *done false* if none are or ever will be, or *failed* if it
cannot tell.

## discover

Print a line for each object of the source, with any other object setting as a
further key. *target* may be null. The step has one session on the source and no
slot, and may last the job's *timeout*.

*object {"database": "sales", "table": "orders", "size": 8192}*

When a system's *ctl* asks, *for_system* is true and *job* is the system's name. The
objects then become its *tables.csv*, and you can print these lines too. Their keys
are settings of the system; those of *estimate* count only where they are unset.

*system {"version": "17.2", "cores": 16}*++
*estimate {"cores": 8}*

## check

Look at both systems, change neither, and print a line for each thing that a user
should know before a run. The request has *objects*, as for *begin*. The step has
the sessions that *begin* may open on the source, and one on the target.

*finding {"level": "error"* or *"note", "object":* _NAME_ or *null, "text":* _SENTENCE_*}*

# SEE ALSO

*dmfs*(1), *dmfs*(5), *dmfs-postgres*(7), *dmfs-tdload*(7)
