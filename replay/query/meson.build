sources += files(
  'history.c',
  'history_range.c',
)
