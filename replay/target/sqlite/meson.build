sources += files('catalog.c', 'check.c', 'connection.c', 'cursor.c', 'finish.c', 'functions.c',
  'layout.c', 'lock.c', 'migrate.c', 'objects.c', 'read.c', 'rebuild.c', 'seed.c', 'sqlite.c',
  'statement.c', 'values.c', 'vault.c', 'write.c')
libraries += [dependency('sqlite3', version: '>=3.31'), dependency('libcrypto'),
  dependency('threads')]
