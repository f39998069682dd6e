sources += files('healer.c', 'reshape.c', 'to_full.c')
