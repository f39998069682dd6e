suites += ['replay/test_cascades', 'replay/test_cursor', 'replay/test_folding', 'replay/test_links',
  'replay/test_rows', 'replay/test_schemas', 'replay/test_simulation', 'replay/test_smart',
  'replay/test_renames', 'replay/test_verdicts']
suites += ['replay/test_seeding']
suites += ['replay/test_healing']
