subdir('target')
