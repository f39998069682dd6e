subdir('postgres')
subdir('sqlite')
subdir('mysql')
