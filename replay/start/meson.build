sources += files(
  'adopt.c',
  'load.c',
  'prepared.c',
  'salvage.c',
  'seed.c',
)
