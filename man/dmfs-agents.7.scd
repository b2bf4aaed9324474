dmfs-agents(7)

# NAME

dmfs-agents - how dmfs runs movers on this host and on others

# SYNOPSIS

```
mkdir agents/etl1
echo ssh > agents/etl1/launcher
echo mover@etl1.example.com > agents/etl1/host
```

# DESCRIPTION

An agent is a place to run movers. Add one for each host that should copy data.
Tasks go to the agents that are least busy, and a large table is divided among
several.

Install the same version of dmfs on that host, at the same path as here. Install
the job's mover too, with its tools and password files. The host needs no daemon
and no mount.

The agent's *launcher* starts a small program there, the _keeper_. The keeper runs
one mover at a time, and ends all that the mover starts. dmfs talks to it through
standard input and output, and opens no port.

A task needs one keeper on each of its agents. A mover with the step *begin* needs
one more for the whole run, which goes to a local agent if one is online. If that
keeper is lost, the *log* says so, and the tasks that needed its snapshot fail.

# LAUNCHERS

## local

Movers run on this host, with the daemon's environment. *host* is not used.

## ssh

*host* is a destination for *ssh*(1): [_USER_@]_HOST_, ssh://[_USER_@]_HOST_[:_PORT_],
or an alias from *ssh_config*(5). *auto* means the agent's name. Movers get the
environment of that login, not the daemon's.

ssh runs as the user who mounted dmfs, and never asks anything. It needs a key
that works without a passphrase or through the daemon's *SSH_AUTH_SOCK*, and the
host's key must be known already. An unknown or changed host key fails the task,
whatever ssh_config says; a jump host is checked as ssh_config says. This must
succeed as that user:

```
ssh -o BatchMode=yes -o StrictHostKeyChecking=yes mover@etl1.example.com true
```

Login scripts may print, but must not read their input. dmfs overrides the
settings of ssh_config that are meant for people, such as *ControlPath*,
*RemoteCommand*, *LocalCommand*, *StdinNull* and forwardings.

At most eight logins to one *host* are under way at once, because sshd drops some
when there are more than ten. Connecting may take 15 seconds, and the whole login 60.

## slurm

*host* is the name of one node. *auto* lets Slurm choose. Each keeper is a Slurm
job called dmfs, started with *srun*(1), and given back within about a second of
falling idle. Movers get the daemon's environment. Choose the partition, account,
time limit and size with srun's variables in that environment, such as
*SLURM_PARTITION*, *SLURM_TIMELIMIT* and *SRUN_CPUS_PER_TASK*.

A task holds its slot while it waits for a node, and fails after 50 seconds of
that. So give the agent no higher *max_tasks* than the jobs that Slurm will run at
once. If no local agent is online, allow one more for each running job of dmfs.

# HOW MOVERS END

In each case the slot stays taken until dmfs knows that the movers are gone.

*stop*, or the job's *timeout*
	The mover and all that it started get SIGTERM, and SIGKILL after 5 seconds.
	A login or a wait for a node is given up at once.

The agent cannot be reached
	The *log* says "cannot reach the agent", with the message of ssh or srun. The
	task goes to another agent, which uses up none of its *retries*. If no other is
	left, the task fails with that message. dmfs avoids the agent for five minutes,
	or until one of its settings changes.

The keeper is suspended
	It is woken after 5 seconds, or sooner if its mover must end.

The keeper is killed, or its Slurm job is cancelled
	The keeper is two processes, and either one ends the mover. The task fails
	with "lost the agent". If both are killed, dmfs _sweeps_ the host first: it kills
	every process that has this keeper's *DMFS_KEEPER* in its environment.

ssh or srun ends before the keeper has said that the mover is gone
	The other host may not have noticed, and a keeper ends its mover after 20 seconds
	of silence. So dmfs waits 26 seconds, logs in again to sweep the host, and then
	fails the task likewise.

The network is cut, or the host freezes
	Both sides give up after 20 seconds of silence. The sweep fails too, and the task
	fails about 70 seconds after the cut; see A HOST THAT DOES NOT ANSWER. A suspended
	daemon or Slurm job counts as silent.

The daemon dies
	Keepers end their movers as for *stop*. The next mount waits for that before
	it answers: if there were keepers on other hosts, for 6 to 26 seconds. It then
	sweeps those hosts, and their slots stay taken until that is done.

These times follow from the grace of 5 seconds. *DMFS_GRACE_MS* in the daemon's
environment sets another, and the 20 seconds of silence are four times the grace.

# A HOST THAT DOES NOT ANSWER

A frozen host may go on loading when it wakes. So if a sweep fails, the task fails with
"its mover may still run", and is not retried. Its load slot and sessions stay taken, also over a new
mount. The *log* says so, and *holders* names the agent:

```
SINCE                 KIND  JOB/USER  PID  OBJECT/COMMAND
2027-01-04T02:00:07Z  lost  nightly     -  sales.orders on the agent etl1
```

Other tasks use the slots that are left, and wait if there are none. dmfs tries to sweep
again 10 seconds after each failure, and frees the slot as soon as that succeeds. With
Slurm, a sweep is a short job on the same node, so it waits until that has room.

If you know that the host is switched off, remove the agent. That frees its slots at once:

```
rmdir agents/etl1
```

# LIMITS

A sweep cannot find a process that has dropped *DMFS_KEEPER* from its environment. The
movers that come with dmfs never do that. An ssh *host* must always lead to the same machine.

The tests use OpenSSH 9.2 and a Slurm 22.05 of one node, both on loopback.

# SEE ALSO

*dmfs*(1), *dmfs*(5), *dmfs-mover*(7), *ssh_config*(5), *srun*(1)
