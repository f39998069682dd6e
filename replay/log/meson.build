sources += files(
  'pass.c',
  'transactions.c',
  'until.c',
)
