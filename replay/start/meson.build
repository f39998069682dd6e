sources += files(
  'adopt.c',
  'choose.c',
  'load.c',
  'prepared.c',
  'salvage.c',
  'seed.c',
)
