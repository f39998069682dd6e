sources += files(
  'audit.c',
  'audit_table.c',
  'mend.c',
  'rebuild.c',
)
