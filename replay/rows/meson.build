sources += files(
  'batch.c',
  'convert.c',
  'decode.c',
  'drift.c',
  'fold.c',
  'identity.c',
  'plan.c',
  'row.c',
  'spool.c',
  'tables.c',
)
