sources += files('cache.c', 'catalog.c', 'chain.c', 'fields.c', 'gtid.c', 'heartbeat.c',
  'manifest.c', 'pool.c', 'position.c', 'rawjson.c', 'schema.c', 'summary.c', 'table.c',
  'token.c', 'type.c', 'walk.c', 'walk_read.c', 'walk_rules.c', 'walk_trust.c')
sources += files('gap.c', 'verify.c', 'verify_chunks.c')
subdir('chunk')
subdir('crypto')
