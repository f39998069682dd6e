sources += files('build.c', 'calls.c', 'decimal.c', 'emit.c', 'formula.c', 'parse.c', 'query.c',
  'textual.c', 'token.c', 'translate.c')
