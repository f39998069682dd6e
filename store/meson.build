sources += files('directory.c', 'fetcher.c', 'open.c', 'store.c', 'url.c', 'watch.c')
