sources += files('convert.c', 'counters.c', 'described.c', 'layout.c', 'lock_wait.c', 'notes.c', 'refusals.c', 'relabel.c', 'sets.c',
  'sql.c', 'views.c')
sources += files('union_views.c')
