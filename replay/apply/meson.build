sources += files(
  'advance.c',
  'applier.c',
  'cascade.c',
  'cascade_rules.c',
  'children.c',
  'collation.c',
  'pending.c',
  'prefetch.c',
  'run.c',
  'span.c',
)
