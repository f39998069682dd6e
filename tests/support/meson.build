support += files('env.c')
