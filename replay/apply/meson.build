sources += files('applier.c', 'cascade.c', 'pending.c', 'run.c', 'smart.c')
