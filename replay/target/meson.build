sources += files('diff.c', 'target.c')
subdir('postgres')
subdir('sqlite')
subdir('mysql')
sources += files('portable.c')
subdir('expr')

subdir('common')
