sources += files(
  'adopt.c',
  'load.c',
  'prepared.c',
  'refilter.c',
  'salvage.c',
  'seed.c',
)
