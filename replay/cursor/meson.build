sources += files(
  'counts.c',
  'cursor.c',
  'cursor_row.c',
  'filter.c',
  'ids.c',
  'locate.c',
  'standby.c',
  'status.c',
  'status_report.c',
)
