sources += files('pace.c')
