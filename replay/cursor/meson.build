sources += files(
  'cursor.c',
  'filter.c',
  'locate.c',
  'status.c',
  'status_report.c',
)
