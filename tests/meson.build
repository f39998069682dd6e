# Each folder appends to suites ('chain/test_cache' is tests/chain/test_cache.c) and to support.
suites = []
support = []
subdir('support')
subdir('base')
subdir('store')
subdir('chain')
subdir('chain/chunk')
subdir('replay')
subdir('replay/proof')
subdir('replay/target')
subdir('broker')
subdir('synth')
subdir('cli')
subdir('e2e')

libsupport = static_library('support', support,
  dependencies: [synth_dep, cmocka, dependency('libmariadb')],
  build_by_default: false)
foreach suite : suites
  program = executable(suite.underscorify(), suite + '.c', link_with: libsupport,
    dependencies: [synth_dep, cmocka], build_by_default: false)
  test(suite, program, suite: suite.split('/')[0], timeout: 1200, depends: programs,
    workdir: meson.project_source_root(),
    env: {'AWS_EC2_METADATA_DISABLED': 'true', 'TEST_BUILD_DIR': meson.project_build_root()})
endforeach

if get_option('fuzz')
  subdir('fuzz')
endif
