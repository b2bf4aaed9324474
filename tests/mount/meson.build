# Each name is a script here.
# Those of the suite `servers` start PostgreSQL, MariaDB, sshd, Slurm or node_exporter.
mount_tests = {
  'access': 'mount',
  'audit': 'mount',
  'clock': 'mount',
  'crash': 'mount',
  'crowd': 'mount',
  'documents': 'mount',
  'editors': 'mount',
  'examples': 'mount',
  'install': 'install',
  'kinds': 'mount',
  'limits': 'mount',
  'memory': 'mount',
  'mounting': 'mount',
  'planning': 'mount',
  'readers': 'mount',
  'restart': 'mount',
  'recipes': 'servers',
  'running': 'mount',
  'sessions': 'mount',
  'shortage': 'mount',
  'slots': 'mount',
  'slurm': 'servers',
  'ssh': 'servers',
  'state': 'mount',
  'steps': 'mount',
  'tdload': 'mount',
  'tree': 'mount',
  'upgrade': 'mount',
  'watching': 'mount',
  'writing': 'mount',
}
if libpq.found()
  mount_tests += {
    'postgres': 'servers',
    'postgres-check': 'servers',
    'postgres-columns': 'servers',
    'postgres-drift': 'servers',
    'postgres-faults': 'servers',
    'postgres-follow': 'servers',
    'postgres-keys': 'servers',
    'postgres-links': 'servers',
    'postgres-locks': 'servers',
    'postgres-merge': 'servers',
    'postgres-missing': 'servers',
    'postgres-neighbours': 'servers',
    'postgres-nights': 'servers',
    'postgres-origins': 'servers',
    'postgres-replace': 'servers',
    'postgres-snapshot': 'servers',
    'postgres-sync': 'servers',
    'psql': 'servers',
    'tables': 'servers',
  }
endif
if libpq.found() and unixodbc.found()
  mount_tests += {
    'odbc': 'servers',
    'odbc-faults': 'servers',
    'odbc-kinship': 'servers',
    'odbc-teradata': 'servers',
    'odbc-values': 'servers',
  }
endif
# These start first, so that no core is idle at the end.
longest = ['install', 'memory', 'postgres-missing', 'postgres-nights', 'postgres-snapshot']
foreach name, suite : mount_tests
  test(name, find_program(name + '.sh'),
    suite: suite, protocol: 'tap', timeout: 1800,
    priority: (suite == 'mount' ? 0 : 1) + (name in longest ? 2 : 0),
    env: {'DMFS': dmfs.full_path()}, depends: [dmfs, notifier, keeper, movers])
endforeach
