dmfs-rules(7)

# NAME

dmfs-rules - how dmfs chooses the utility, sessions, streams and agents

# DESCRIPTION

To see what dmfs would do, read a job's *plan*. To see why, read *explain*. To
overrule a number, write it to the job or to one object:

```
cat plan
cat objects/sales.orders/plan/explain
echo 6 > objects/sales.orders/data_streams
cat problems
```

dmfs works out the plan each time you read it, from the settings as they are then.
*explain* gives each step, and names any value of yours that was changed or
ignored. This page lists the rules behind those steps.

The rules follow Teradata's manuals for Data Mover and Parallel Transporter
(TPT). Where those say nothing or contradict each other, dmfs makes its own
choice, marked *(ours)*. No plan has been checked against a running Teradata,
Aster or Hadoop system.

# EXAMPLES

The source has 100 AMPs and the target 40, and three agents are online.

```
                                     sessions
size  other settings              source target streams agents
50M                                   12     11       1      1
1G                                    25     22       2      2
20G                                   25     22       4      3
120G                                  37     33       8      3
auto                                  32     32       1      1
120G  source_sessions 2                2     33       2      2
120G  the same, data_streams 6         6     33       6      3
120G  max_agents_per_task 2           37     33       8      2
120G  data_streams 16, and a          37      4       4      3
      target_map of 4 AMPs
120G  TASM on the source: export * 4   4     33       4      3
120G  force_utility arc                4      4       8      3
120G  force_utility dsa                -      -      40      1
```

# TERMS

_given_
	Set on the object or, failing that, on its job. Otherwise a value is *auto*.

_side_
	The source or the target.

_AMPs_
	A side's *amps*. If the object has a map there with fewer AMPs, TPT and DSA use
	that number instead. A map's name matches in any letter case.

_session budget_ *(ours)*
	The most sessions that one task may have on a side. It is that system's
	*max_sessions*, or half of that if source and target are one system.

_problem_
	A conflict between settings. The object gets no numbers, and its job cannot
	start. The job's *problems* says what to change.

The mode *merge* is planned just as *append* is.

Divisions round down *(ours)*. *cores* and *max_sessions* limit nothing while they
are unset.

Versions compare by their first two parts, read as a decimal: 16.1 equals 16.10,
and 17.20.03.01 equals 17.20. An unset version counts as the newest.

# SIZE CLASSES

An object's *size* gives its class, and the class gives its streams unless you set
them. With *tune*, they move from there; see *dmfs-forecast*(7). An object without a
size is *unknown*. You can change the thresholds in
*config/*; their defaults are *(ours)*.

[[ *class*
:[ *begins at*
:] *class streams*
|  small
:  0
:  1
|  medium
:  size_medium (100M)
:  2
|  large
:  size_large (10G)
:  4
|  vlarge
:  size_vlarge (100G)
:  8
|  unknown
:  -
:  1

# PROBLEMS WITH ANY UTILITY

The whole job has a problem if:

- *source* or *target* is unset, or no system has that name.
- A Teradata system lacks *amps*, or an Aster system *vworkers*. The utilities
  *odbc* and *custom* need neither.
- A session budget is 0.
- No agent is online.

One object has a problem if:

- Its *source_map* or *target_map* is not among that system's *maps*, whether or
  not the utility uses maps.
- *force_utility* is for other kinds of system.
- It is a *database* or *journal*, and a side is not Teradata.
- Its *mode* is *sync*, and a side is not PostgreSQL.
- It would be copied onto itself.
- Another object has the same target. Both then have the problem. For this and the
  last rule, the case of ASCII letters matters only on the kinds postgres, odbc and
  other *(ours)*.
- When all rules have been applied, a side has more sessions than its budget.

# TERADATA TO TERADATA

## Choosing the utility

Unless you force a utility, dmfs takes the first of these that fits. Data Mover
prefers Load to Update, and Update to Stream. The conditions are *(ours)*, taken
from the documented limits of each operator.

. A *database* or *journal*: *dsa*, or *arc* if a side is older than 16.00.
. With *lobs*: *jdbc*.
. With *target_indexed*: *tptapi_stream*.
. A *view*, *mode* *append*, or *multiset* other than *no*: *tptapi_update*.
. Anything else: *tptapi_load*.

If you force *tptapi*, dmfs chooses among the last three. Load discards duplicate
rows, so dmfs picks it only if you have set *multiset* to *no*.

Whether forced or chosen, each utility has a problem with these:

*jdbc*, *t2t*
	A *database* or *journal*.

*tptapi_stream*
	A *database* or *journal*, and *lobs*.

*tptapi_update*
	The same as *tptapi_stream*, and *target_indexed*.

*tptapi_load*
	The same as *tptapi_update*, a *view*, *mode* *append*, and *multiset* *yes*.

*arc*, *dsa*
	A *view*, a *where* and *mode* *append*, since both replace whole tables. One
	system as source and target. A target older than the source, if both have a
	*version*.

## TPT

TPT counts a side's sessions as a total over all streams. (Data Mover's page on the
portlet counts them for each stream, and has one agent as the default. dmfs follows
its other pages.)

First dmfs finds each side's _base_. With up to 20 AMPs, the base is the AMPs.
With more, it is min(20 + AMPs / 20, 100). The base and the object's class give the
_automatic sessions_:

[[ small
:[ max(1, base / 2)
|  medium, large
:  base
|  vlarge
:  min(base \* 3 / 2, AMPs)
|  unknown
:  32, the static default of TPT

Then these steps follow, in order:

. A side starts with its given sessions, or else its automatic ones.
. The streams start as given. If they are not given, they are the class streams,
  cut to the sessions of each side.
. Neither a side's sessions nor the streams may exceed that side's AMPs.
  Teradata states this for systems with MAPS. Holding all systems to it is
  *(ours)*: Export, Load and Update get at most one session on each AMP.
. A side with fewer sessions than streams gets one for each stream.
. The first matching line of a side's *tasm_sessions* sets its sessions, up to
  its AMPs. The form of these lines is *(ours)*. The source's operator is
  *export*, and the target's *load* or *update*. No line matches the target of
  *tptapi_stream*.
. A side's sessions are cut to its budget.
. The streams are cut to the sessions of the side that has fewer.

## ARC

ARC counts a side's sessions for each stream. Like Data Mover, dmfs plans a job's
ARC objects by the largest of them: they all take its class. An object with a
problem counts too. If none has a size, the class is *unknown*.

Teradata has not published ARC's formula, so these steps are *(ours)*:

. The streams are as given, or else the class streams. They are cut to the *amps*
  and the budget of both sides.
. Each side gets a total of sessions. A TASM line for the operator *arc* sets it.
  Without one, it is the given sessions times the streams. If none are given, it is
  TPT's automatic sessions for that side's *amps*.
. The total is cut to the side's *amps* and budget.
. The side's sessions are max(1, total / streams).

## DSA

DSA has no sessions. It gets one soft stream for each AMP of the smaller side
*(ours)*. *data_streams* can lower that, but not raise it.

## JDBC and T2T

There is one stream. A side has its given sessions, or else 1 *(ours)*.

# TERADATA AND ASTER

You cannot force a utility. Only the Teradata side has sessions: one for each
stream, unless you set the job's *aster/max_sessions*. Fewer sessions than streams
is a problem. *source_sessions* and *target_sessions* have no effect.

Both directions have the option *query_timeout*, 1800 seconds by default. Data
Mover takes a value above 3600 and then fails the job; dmfs refuses to store one
*(ours)*.

## To Aster: load_from_teradata

Streams are the least of *vworkers*, *amps* and a given *data_streams*. There are
two more options, *preserve_column_case* and *skip_error_records*, both *no* by
default.

## From Aster: load_to_teradata

There is one stream for each vWorker, whatever *data_streams* says. For a
*dimension* table the streams are cut to the target's budget *(ours)*. So if the
target's *max_sessions* is too low, either raise it, or move a replicated
dimension copy of the table.

This utility runs the Load operator, which discards duplicate rows. So a job starts
only if *multiset* is *no* *(ours)*. With *auto* it is planned, but *start* is refused.
*multiset* *yes*, *lobs*, *target_indexed* and *mode* *append* are problems.

If the target has fewer AMPs than Aster has vWorkers, the plan gets the option
*staging*. From Aster 6.10 on, its value is *auto_tuning*. On an older Aster it is
*replicated_dimension*, and a *dimension* table needs no staging.

# TERADATA AND HADOOP

There is one stream, and there are no sessions. dmfs chooses *sqlh*, unless the
Hadoop system's *sqlh* is *no* or the job sets *hadoop/transfer_method* *(ours)*.
Then it chooses *tdch*, and forcing *sqlh* is a problem. You can always force *tdch*.

*tdch* has the options *mappers*, with the connector's default of 2, and
*transfer_method*. A method that belongs to the other direction is a problem.

To Hadoop
	The methods are *hash*, *value*, *partition* and *amps*. The default is *amps*
	from Teradata 14.10 on. An older source has *hash* as its default, and *amps*
	is a problem. With *partition*, an object that is not *partitioned* gets the
	option *staging* *ppi*.

From Hadoop
	The methods are *internal_fastload*, the default, and *batch_insert*; either
	may be written with a dot. Both get *staging* *nopi*. *batch_insert* also has
	*batch_size*, 10000 by default.

*options* in *plan.json* has every option that applies, set or not.

# POSTGRESQL TO POSTGRESQL

The utility is *copy*. All of these steps are *(ours)*:

. A *view* gets one stream. A table gets the given streams. If none are given, it
  gets the class streams, cut to the *cores* of both systems.
. The streams are cut to *source_sessions* and *target_sessions*, where those are
  given, and to both budgets.
. Each stream gets one session on each side. *dmfs-postgres*(7) says when the
  mover uses fewer.

# ALL OTHER PAIRS

Two kinds that have no section above, such as teradata and postgres, or odbc and any,
are planned as PostgreSQL to PostgreSQL is *(ours)*. The utility is *odbc*, and
*dmfs-odbc*(7) says when its mover uses fewer streams.

If a side is of the kind other, the utility is *custom*. dmfs comes with no mover for
that, so the job starts only with one of yours; see *dmfs-mover*(7).

# AGENTS AND SHARES

TPT, ARC, *copy* and *custom* get one agent for each stream, but no more than are
online, and no more than *max_agents_per_task*. The other utilities get one agent.

dmfs spreads the sessions evenly over the streams, and the streams evenly over the
agents. The first ones take any remainder. What one agent gets is its _share_.
With 37 sessions, 8 streams and 3 agents, the shares have 3, 3 and 2 streams, and
15, 14 and 8 sessions. With ARC, each stream of a share has the plan's sessions.

# LOAD SLOTS

A task holds one slot of its target, however many streams and agents it has, if its
utility is *tptapi_load*, *tptapi_update*, *load_to_teradata*, *copy*, *odbc*,
*custom*, or *tdch* with *internal_fastload*. Other tasks need no slot. Slots do not affect the choice
of utility, or how many jobs can run.

A system's *capacity* is the least of:

- its *limit*, or else *config/load_slots*, whose default of 5 is *(ours)*, from
  the examples in Data Mover's manual;
- its *max_load_tasks*;
- a third of its *max_load_awt*, if that is above 0, since a Load needs three
  AMP worker tasks to start *(ours)*.

dmfs also keeps two limits that Data Mover does not *(ours)*:

- All running tasks together stay within a system's *max_sessions*.
- If *max_load_tasks* is set and *max_load_awt* is 0 or unset, Teradata counts
  exports as load tasks. So dmfs adds the TPT tasks that read from that system to
  its held slots, and keeps the sum within *max_load_tasks*.

If *max_load_tasks* or *max_load_awt* is too low ever to admit a task, *problems*
says so and the job does not start. The plan still shows the task's numbers. A
*limit* of 0 is different: the job starts, and the task waits.

# SEE ALSO

*dmfs*(1), *dmfs-mover*(7)
