support += files('env.c')
support += files('memory_store.c')
support += files('bucket.c', 'http_answer.c', 'http_server.c')
support += files('databases.c')
