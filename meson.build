project('tailrace', 'c',
  version: '0.2.0',
  meson_version: '>=0.61',
  default_options: ['c_std=c17', 'buildtype=debugoptimized', 'warning_level=2'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-DTAILRACE_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments('-Wshadow', '-Wvla', '-Wstrict-prototypes', '-Wmissing-prototypes',
    '-Wformat-security', '-Wno-format-truncation', '-Wno-missing-field-initializers'),
  language: 'c')

# Each layer adds its files and the libraries that only it may use.
root = include_directories('.')
sources = []
libraries = []
subdir('base')
subdir('store')
subdir('chain')
subdir('replay')
subdir('broker')

# Not named tailrace, or `meson compile tailrace` could not tell it from the program.
libtailrace = static_library('layers', sources, dependencies: libraries)
tailrace_dep = declare_dependency(link_with: libtailrace, include_directories: root,
  dependencies: libraries)

programs = []
subdir('tools')
tailrace = executable('tailrace', cli_sources, dependencies: tailrace_dep, install: true)
programs += tailrace
programs += executable('tailrace-synth', synth_program, dependencies: synth_dep)
# The program prints its own man page and completions, from the table that its parser reads.
if meson.can_run_host_binaries()
  foreach topic, place : {
    'man': ['tailrace.1', get_option('mandir') / 'man1'],
    'bash': ['tailrace.bash', get_option('datadir') / 'bash-completion/completions'],
    'zsh': ['_tailrace', get_option('datadir') / 'zsh/site-functions']}
    custom_target(output: place[0], command: [tailrace, 'help', topic], capture: true,
      env: {'ASAN_OPTIONS': 'detect_leaks=0'}, install: true, install_dir: place[1])
  endforeach
endif
subdir('packaging')
cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('tests')
endif
