sources += files(
  'describe.c',
  'history.c',
  'history_range.c',
  'image.c',
  'point.c',
  'search.c',
)
