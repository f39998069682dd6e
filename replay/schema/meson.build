sources += files('evolve.c', 'migration.c', 'relax.c', 'widen.c')
