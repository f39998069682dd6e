sources += files('activity.c', 'answers.c', 'evolve.c', 'foresee.c', 'migration.c',
  'relax.c', 'settle.c', 'signs_columns.c',
  'signs_tables.c', 'verdict.c', 'widen.c')
sources += files('unenforced.c')
