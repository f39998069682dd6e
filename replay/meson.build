sources += files('cursor.c', 'filter.c', 'locate.c', 'names.c', 'relax.c', 'transactions.c')
sources += files('batch.c', 'evolve.c', 'fold.c', 'identity.c', 'tables.c', 'widen.c')
subdir('target')
