sources += files('build.c', 'calls.c', 'decimal.c', 'emit.c', 'formula.c', 'parse.c', 'textual.c',
  'token.c', 'translate.c', 'query.c')
