sources += files(
  'batch.c',
  'convert.c',
  'drift.c',
  'fold.c',
  'identity.c',
  'plan.c',
  'row.c',
  'tables.c',
)
