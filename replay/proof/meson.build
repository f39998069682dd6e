sources += files(
  'audit.c',
  'compare.c',
  'mend.c',
  'rebuild.c',
  'repair.c',
  'source.c',
  'spool.c',
)
libraries += dependency('libxxhash')
