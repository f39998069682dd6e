sources += files('address.c', 'broker.c', 'heartbeat_cache.c', 'journal.c', 'listener.c', 'loop.c',
  'metrics.c', 'monitor.c', 'notifier.c', 'pace.c', 'progress.c', 'seen_cursor.c')
libraries += dependency('libmicrohttpd')
sources += files('ticker.c')
