sources += files('cell.c', 'feed.c', 'lexer.c', 'lines.c', 'scanner.c', 'values.c')
sources += files('spell/array.c', 'spell/default.c', 'spell/field.c', 'spell/float.c',
  'spell/interval.c', 'spell/json.c', 'spell/number.c', 'spell/text.c', 'spell/time.c')
libraries += [dependency('libzstd'), dependency('zlib')]
