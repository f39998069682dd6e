subdir('chunk')
subdir('crypto')
