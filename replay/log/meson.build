sources += files(
  'keys.c',
  'limit.c',
  'records.c',
  'retract.c',
  'smart.c',
  'transactions.c',
  'txlog.c',
)
sources += files('reach.c')
