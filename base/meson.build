sources += files('arena.c', 'buffer.c', 'clock.c', 'command.c', 'digest.c', 'error.c', 'jsonout.c', 'log.c',
  'map.c', 'mem.c', 'random.c', 'stop.c', 'task.c', 'text.c', 'timefmt.c')
libraries += [dependency('threads'), dependency('jansson'), dependency('libcrypto'),
  cc.find_library('m')]
