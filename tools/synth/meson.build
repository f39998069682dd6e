synth_sources = files('writer/chunk.c', 'writer/directory.c', 'writer/engine.c', 'writer/json.c',
  'writer/links.c', 'writer/maintenance.c', 'writer/manifest.c', 'writer/records.c',
  'writer/words.c', 'writer/schema.c', 'writer/script.c', 'writer/smart.c', 'writer/state.c',
  'writer/table.c', 'writer/terse.c', 'writer/type.c', 'writer/value.c',
  'model/expected.c', 'model/kinds.c', 'model/observe.c', 'model/print.c', 'model/shape.c',
  'model/source.c', 'model/sql.c', 'model/life.c', 'model/traffic.c', 'model/workloads.c')
synth_needs = [tailrace_dep, dependency('libzstd'), dependency('zlib')]
synth_dep = declare_dependency(dependencies: synth_needs,
  link_with: static_library('synth', synth_sources, dependencies: synth_needs))
synth_program = files('program/check.c', 'program/main.c', 'program/play.c', 'program/settings.c',
  'program/write.c')
