sources += files('binary.c',
  'check.c', 'copy.c', 'cursor.c', 'ddl.c', 'describe.c', 'dml.c', 'driver.c',
  'failure.c', 'finish.c', 'foreign_keys.c', 'keys.c', 'lock.c', 'migrate.c', 'mute.c',
  'pipeline.c', 'postgres.c', 'read.c', 'relation.c', 'seed.c', 'sequences.c', 'session.c',
  'survey.c', 'tables.c', 'transaction.c', 'type_map.c', 'types.c', 'url.c', 'values.c', 'views.c',
  'write.c')
libraries += dependency('libpq', version: '>=14')
