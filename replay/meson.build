sources += files('adopt.c', 'audit.c', 'audit_table.c', 'cursor.c', 'filter.c', 'history.c',
  'history_range.c', 'identity.c', 'job.c', 'locate.c', 'mend.c', 'names.c', 'promote.c',
  'rebuild.c', 'refilter.c', 'replay.c', 'salvage.c', 'scan.c', 'seed.c', 'status.c',
  'transactions.c', 'until.c')
subdir('apply')
subdir('rows')
subdir('schema')
subdir('target')
