sources += files('batch.c', 'catalog.c', 'check.c', 'computed.c', 'cursor.c', 'ddl.c', 'finish.c', 'left_out.c', 'notes.c', 'triggers.c', 'watch.c',
  'layout.c', 'migrate.c', 'mysql.c', 'objects.c', 'read.c', 'seed/definitions.c', 'seed/load.c', 'seed/swap.c',
  'session.c', 'statement.c',
  'types.c', 'url.c', 'values.c', 'views.c', 'wire.c', 'write.c')
libraries += dependency('libmariadb', include_type: 'system')
sources += files('rename.c')
