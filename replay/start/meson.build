sources += files(
  'adopt.c',
  'choose.c',
  'findings.c', 'load.c',
  'prepared.c',
  'salvage.c',
  'seed.c',
)
