sources += files('advance.c', 'applier.c', 'cascade.c', 'cascade_rules.c', 'children.c',
  'collation.c', 'fill.c', 'pending.c', 'retract.c', 'run.c', 'smart.c', 'span.c')
