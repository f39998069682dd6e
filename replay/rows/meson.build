sources += files('batch.c', 'fold.c', 'tables.c')
