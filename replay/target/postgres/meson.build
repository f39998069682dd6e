sources += files('cursor.c', 'describe.c', 'driver.c', 'finish.c', 'lock.c', 'postgres.c',
  'survey.c', 'table_locks.c', 'transaction.c', 'rows/binary.c', 'rows/copy.c', 'rows/dml.c', 'rows/mute.c',
  'rows/read.c', 'rows/relation.c', 'rows/values.c', 'rows/write.c', 'schema/annotations.c',
  'schema/check.c', 'schema/ddl.c', 'schema/dependents.c', 'schema/left_out.c',
  'schema/parents.c', 'schema/foreign_keys.c', 'schema/keys.c', 'schema/migrate.c',
  'schema/sequences.c', 'schema/tables.c', 'schema/type_map.c', 'schema/types.c', 'schema/views.c',
  'seed/additions.c', 'seed/journal.c', 'seed/load.c', 'seed/prepared.c', 'seed/publish.c',
  'wire/connect.c', 'wire/failure.c', 'wire/pipeline.c', 'wire/session.c', 'wire/url.c')
libraries += dependency('libpq', version: '>=14')
sources += files('schema/handover.c', 'schema/rename.c')
