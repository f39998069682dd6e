sources += files('arena.c', 'buffer.c', 'clock.c', 'command.c', 'digest.c', 'error.c', 'file.c',
  'jsonout.c', 'log.c', 'map.c', 'mem.c', 'random.c', 'scan.c', 'spelling.c', 'stop.c', 'task.c',
  'temp_file.c', 'text.c',
  'timefmt.c', 'utf8.c', 'variable.c')
libraries += [dependency('threads'), dependency('jansson'), dependency('libcrypto'),
  dependency('libutf8proc'), cc.find_library('m')]
