sources += files('chain.c', 'fields.c', 'gtid.c', 'heartbeat.c', 'position.c', 'rawjson.c', 'scan.c', 'schema.c',
  'table.c', 'type.c')
subdir('chunk')
subdir('crypto')
