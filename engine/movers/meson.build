# Separate programs, so that the daemon links no database client and survives their crashes.
common_sources = files(
  'common/deferred.c', 'common/parallel.c', 'common/progress.c', 'common/reply.c',
  'common/serve.c', 'common/sql.c', 'common/task.c',
)
mover = declare_dependency(
  link_with: static_library('mover', common_sources, dependencies: [base, jansson]),
  dependencies: [base, jansson])

tdload_sources = files(
  'tdload/bteq.c', 'tdload/definition.c', 'tdload/main.c', 'tdload/outcome.c', 'tdload/stage.c',
  'tdload/syntax.c', 'tdload/table.c', 'tdload/tool.c', 'tdload/transfer.c', 'tdload/variables.c',
)
shipped = {'tdload': [tdload_sources, mover]}

if libpq.found()
  # A library, as the ODBC mover reads and loads PostgreSQL through it too.
  postgres_sources = files(
    'postgres/bandwidth.c', 'postgres/begin.c', 'postgres/cancel.c', 'postgres/catalog.c',
    'postgres/change.c', 'postgres/check.c', 'postgres/checksum.c', 'postgres/clear.c',
    'postgres/clock.c', 'postgres/columns.c', 'postgres/compose.c', 'postgres/connect.c',
    'postgres/copy.c', 'postgres/counter.c', 'postgres/definition.c', 'postgres/delta.c',
    'postgres/difference.c', 'postgres/discover.c', 'postgres/dump.c', 'postgres/end.c',
    'postgres/feature.c', 'postgres/feeder.c', 'postgres/fetch.c', 'postgres/follow.c',
    'postgres/gather.c', 'postgres/glance.c', 'postgres/group.c', 'postgres/hindrance.c',
    'postgres/inquire.c', 'postgres/intake.c', 'postgres/inventory.c', 'postgres/key.c',
    'postgres/leaves.c', 'postgres/lift.c', 'postgres/literal.c', 'postgres/locks.c',
    'postgres/match.c', 'postgres/memory.c', 'postgres/moment.c', 'postgres/numbers.c',
    'postgres/omission.c', 'postgres/origin.c', 'postgres/pair.c', 'postgres/patch.c',
    'postgres/peek.c', 'postgres/placement.c', 'postgres/precedence.c', 'postgres/prerequisite.c',
    'postgres/publish.c', 'postgres/question.c', 'postgres/receipt.c', 'postgres/recipe.c',
    'postgres/referrer.c', 'postgres/relay.c', 'postgres/roll.c', 'postgres/row_list.c',
    'postgres/scope.c', 'postgres/session.c', 'postgres/snapshot.c', 'postgres/stage.c',
    'postgres/streams.c', 'postgres/survey.c', 'postgres/sync.c', 'postgres/ties.c',
    'postgres/token.c', 'postgres/type.c', 'postgres/unchanged.c', 'postgres/writing.c',
  )
  postgres_needs = [mover, libpq, dependency('threads'), dependency('zlib')]
  postgres = declare_dependency(
    link_with: static_library('postgres', postgres_sources, dependencies: postgres_needs),
    dependencies: postgres_needs)
  shipped += {'postgres': [files('postgres/main.c'), postgres]}
endif

if unixodbc.found()
  odbc_sources = files(
    'odbc/address.c', 'odbc/batch.c', 'odbc/condition.c', 'odbc/connection.c', 'odbc/convert.c',
    'odbc/creation.c', 'odbc/dialect.c', 'odbc/discover.c', 'odbc/fit.c', 'odbc/from_odbc.c',
    'odbc/into_odbc.c', 'odbc/kinship.c', 'odbc/layout.c', 'odbc/main.c', 'odbc/mariadb.c',
    'odbc/mariadb_keys.c', 'odbc/number.c',
    'odbc/outline.c', 'odbc/passage.c', 'odbc/postgresql.c', 'odbc/query.c', 'odbc/references.c',
    'odbc/scan.c', 'odbc/source.c', 'odbc/sqlite.c', 'odbc/temporal.c', 'odbc/transaction.c',
    'odbc/teradata.c', 'odbc/teradata_discover.c',
  )
  odbc_needs = [mover, unixodbc, dependency('odbcinst', include_type: 'system'),
    cc.find_library('m')]
  if libpq.found()
    odbc_sources += files('odbc/from_postgres.c', 'odbc/into_postgres.c')
    odbc_needs += [postgres, declare_dependency(compile_args: '-DHAVE_LIBPQ')]
  endif
  shipped += {'odbc': [odbc_sources, odbc_needs]}
endif

movers = []
foreach name, parts : shipped
  movers += executable(name, parts[0], dependencies: parts[1],
    install: true, install_dir: helper_dir / 'movers')
  configure_file(input: name + '.json', output: name + '.json', copy: true,
    install_dir: helper_dir / 'movers')
endforeach
