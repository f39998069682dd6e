sources += files('views.c')
