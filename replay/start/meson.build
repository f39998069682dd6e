sources += files(
  'adopt.c',
  'refilter.c',
  'salvage.c',
  'seed.c',
)
