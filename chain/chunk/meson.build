sources += files('cell.c', 'cell_default.c', 'feed.c', 'lexer.c', 'lines.c', 'scanner.c',
  'spell_array.c', 'spell_float.c', 'spell_interval.c', 'spell_json.c', 'spell_number.c',
  'spell_text.c', 'spell_time.c', 'values.c')
libraries += [dependency('libzstd'), dependency('zlib')]
