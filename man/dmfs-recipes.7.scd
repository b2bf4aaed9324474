dmfs-recipes(7)

# NAME

dmfs-recipes - running dmfs every night, watching it, and stepping in

# DESCRIPTION

dmfs has no clock for start times; cron and systemd do that. These recipes
assume a mount on */mnt/dm*, a job _nightly_ and a target _dr_.

# RUN A JOB AND WAIT

```
dmfs-run /mnt/dm/jobs/nightly
```

*dmfs-run* starts the job and waits for its end. If the job completes, it prints
nothing and exits with 0. Otherwise it prints why the start was refused, or the
top of *status* with the tasks that failed, and exits with 1.

Ending *dmfs-run* ends only the wait. To stop the job, write *stop* to its *ctl*.

# EVERY NIGHT AT TWO

With systemd:

```
systemctl enable --now dmfs-job@nightly.timer
```

The timer starts *dmfs-job@nightly.service*, which fails if the job does not
complete. *journalctl -u dmfs-job@nightly* then shows why. The job's name may
hold letters, digits, dots, hyphens and underscores.

For another time, run *systemctl edit dmfs-job@nightly.timer* and enter this. The
empty line drops two o'clock.

```
[Timer]
OnCalendar=
OnCalendar=Mon..Fri 23:30
```

For another mount point, set *Environment=MOUNTPOINT=*_DIR_ in the same way, under
*[Service]* in *dmfs-job@.service*.

With cron, which mails you what a failure prints:

```
PATH=/usr/local/bin:/usr/bin:/bin
0 2 * * * dmfs-run /mnt/dm/jobs/nightly
```

A run copies the objects that the job has. It leaves out a table that is new on the source,
and fails on one that was dropped. To follow both, write *discover* to the job's *ctl* before
each run, and keep tables out with *select*.

# AFTER ANOTHER JOB

The second job starts only if the first has completed:

```
dmfs-run /mnt/dm/jobs/dimensions && dmfs-run /mnt/dm/jobs/nightly
```

# AN ALERT BY MAIL

Keep this running. It sends a mail when a job fails, when it is found late for
its *deadline*, when its start is refused, and when a lost agent keeps a slot.

```
jq --unbuffered -r '
  if .event == "job" and .state == "failed" then "\\(.job) failed"
  elif .event == "late" then "\\(.job) is late"
  elif .event == "command" and .error then "\\(.job): \\(.error)"
  elif (.error // "" | test("may still run")) then "\\(.job): \\(.error)"
  else empty end' /mnt/dm/events |
while read -r news; do
    echo "$news" | mail -s 'dmfs needs attention' dba
done
```

# AN ALERT FROM PROMETHEUS

Mount with *-o allow_other,readers=prometheus*, so that node_exporter may read
but not write. Then point it at the mount:

```
prometheus-node-exporter --collector.textfile.directory=/mnt/dm
```

A job's name is in the label *dmfs_job*. The last of these rules also catches a
job that nobody started.

```
groups:
- name: dmfs
  rules:
  - alert: DmfsJobFailed
    expr: dmfs_job_state{state="failed"} == 1
  - alert: DmfsStartRefused
    expr: dmfs_job_start_refused == 1
  - alert: DmfsJobLate
    expr: dmfs_job_late == 1
  - alert: DmfsJobStale
    expr: time() - dmfs_job_last_success_time_seconds{dmfs_job="nightly"} > 26 * 3600
```

# DRAIN A SYSTEM

Before maintenance, let what runs finish, and start nothing new:

```
echo no > /mnt/dm/systems/dr/online
until [ "$(cat /mnt/dm/systems/dr/running)" = 0 ]; do sleep 1; done
```

Afterwards, the queued tasks go on:

```
echo yes > /mnt/dm/systems/dr/online
```

# THE SITE IN GIT

In a repository, save all settings:

```
cp /mnt/dm/site.json . && git add site.json && git commit -m 'Save the site'
```

To go back to the last saved ones:

```
git show HEAD:site.json > /mnt/dm/site.json
```

Everything that the file names becomes exactly as it was. A job or system that
was made since then stays.

# A STUCK TABLE

See what runs and what it waits for, and cancel that one task. The job's other tasks go on.

```
cd /mnt/dm/jobs/nightly
grep ^running status
echo stop sales.orders > ctl
```

Once you have removed the cause, queue it again, during the run or after it:

```
echo restart sales.orders > /mnt/dm/jobs/nightly/ctl
```

Tables that foreign keys tie together are published together. If the run ends without
one of them, the others fail and keep their old rows. To restart that one copies them too.

If every task waits for its mover to look at all the job's objects, no copy has begun, and to
stop one task does not help. Look for a locked table on both servers.

# SEE ALSO

*dmfs*(1), *dmfs*(5), *systemd.timer*(5), *crontab*(5), *jq*(1)
