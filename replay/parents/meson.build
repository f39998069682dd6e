sources += files('find.c', 'parents.c')
