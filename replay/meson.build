sources += files('adopt.c', 'apply.c', 'batch.c', 'cascade.c', 'cursor.c', 'evolve.c', 'filter.c',
  'fold.c', 'identity.c', 'job.c', 'locate.c', 'mend.c', 'migration.c', 'names.c', 'pending.c',
  'rebuild.c', 'refilter.c', 'relax.c', 'replay.c', 'run.c', 'scan.c', 'seed.c', 'smart.c',
  'tables.c', 'transactions.c', 'until.c', 'widen.c')
sources += files('audit.c', 'audit_table.c', 'history.c', 'history_range.c', 'promote.c',
  'salvage.c', 'status.c')
subdir('target')
