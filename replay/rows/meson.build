sources += files('batch.c', 'convert.c', 'drift.c', 'fold.c', 'plan.c', 'row.c', 'tables.c')
