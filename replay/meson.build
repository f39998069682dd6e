sources += files('adopt.c', 'audit.c', 'audit_table.c', 'cursor.c', 'filter.c', 'history.c',
  'history_range.c', 'identity.c', 'job.c', 'locate.c', 'mend.c', 'names.c', 'pass.c', 'promote.c',
  'rebuild.c', 'refilter.c', 'replay.c', 'salvage.c', 'seed.c', 'status.c', 'status_report.c',
  'transactions.c', 'until.c')
subdir('apply')
subdir('rows')
subdir('schema')
subdir('target')
