sources += files('catalog.c', 'check.c', 'connection.c', 'constraints.c', 'cursor.c', 'left_out.c', 'finish.c', 'functions.c',
  'layout.c', 'lock.c', 'lookup.c', 'many.c', 'migrate.c', 'names.c', 'objects.c', 'read.c', 'rebuild.c', 'rename.c',
  'scratch.c', 'seed.c', 'sqlite.c', 'statement.c', 'transaction.c', 'values.c', 'vault.c', 'write.c')
libraries += [dependency('sqlite3', version: '>=3.31'), dependency('libcrypto'),
  dependency('threads')]
