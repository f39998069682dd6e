sources += files('cache.c', 'catalog.c', 'chain.c', 'fields.c', 'gap.c', 'gtid.c', 'heartbeat.c',
  'manifest.c', 'pool.c', 'position.c', 'rawjson.c', 'summary.c', 'verify.c', 'verify_chunks.c')
sources += files('schema/schema.c', 'schema/shared.c', 'schema/table.c', 'schema/type.c')
sources += files('walk/opener.c', 'walk/read.c', 'walk/rules.c', 'walk/token.c', 'walk/trust.c', 'walk/walk.c')
sources += files('anchor.c', 'inventory.c', 'sizes.c', 'tally.c')
subdir('chunk')
subdir('crypto')
