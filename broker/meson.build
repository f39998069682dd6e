sources += files('pace.c')
if import('fs').exists('../replay/replay.c')
  sources += files('address.c', 'broker.c', 'journal.c', 'listener.c', 'loop.c', 'metrics.c',
    'monitor.c', 'notifier.c', 'progress.c', 'pulse.c', 'standing.c')
  sources += files('../replay/promote.c', '../replay/status.c')
endif
libraries += dependency('libmicrohttpd')
