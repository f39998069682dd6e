sources += files(
  'add_tables.c',
  'audit.c',
  'compare.c',
  'comparer.c',
  'expected.c',
  'full_check.c',
  'prover.c',
  'repair.c',
  'source.c',
)
libraries += dependency('libxxhash')
