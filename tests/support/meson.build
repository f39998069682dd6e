support += files('env.c')
support += files('memory_store.c')
