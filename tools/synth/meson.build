synth_sources = files('engine.c', 'misuse.c')
# Objects in sluice's format.
synth_sources += files('writer/chunk.c', 'writer/directory.c', 'writer/json.c', 'writer/links.c',
  'writer/maintenance.c', 'writer/manifest.c', 'writer/records.c', 'writer/schema.c',
  'writer/smart.c', 'writer/state.c', 'writer/value.c')
# Tables, rows and scripts given as text.
synth_sources += files('notation/ddl.c', 'notation/image.c', 'notation/rotate.c',
  'notation/rows.c', 'notation/script.c', 'notation/table.c', 'notation/type.c', 'notation/words.c')
# A source in memory, its workloads, and how a target is compared with it.
synth_sources += files('model/dump.c', 'model/expected.c', 'model/fingerprint.c', 'model/kinds.c',
  'model/life.c', 'model/observe.c', 'model/psql.c', 'model/shape.c', 'model/source.c',
  'model/client.c', 'model/migration.c',
  'model/judge.c', 'model/respell.c', 'model/rules.c', 'model/traffic.c', 'model/workloads.c')

synth_needs = [tailrace_dep, dependency('libzstd'), dependency('zlib')]
synth_dep = declare_dependency(dependencies: synth_needs,
  link_with: static_library('synth', synth_sources, dependencies: synth_needs))
synth_program = files('program/check.c', 'program/main.c', 'program/play.c', 'program/settings.c',
  'program/watch.c', 'program/write.c')
