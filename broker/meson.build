sources += files('address.c', 'broker.c', 'journal.c', 'listener.c', 'loop.c', 'metrics.c',
  'monitor.c', 'notifier.c', 'pace.c', 'progress.c', 'pulse.c', 'standing.c')
libraries += dependency('libmicrohttpd')
