sources += files('activity.c', 'evolve.c', 'migration.c', 'relax.c', 'settle.c', 'signs_columns.c',
  'signs_tables.c', 'verdict.c', 'widen.c')
sources += files('unenforced.c')
