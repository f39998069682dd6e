suites += ['chain/chunk/test_cell', 'chain/chunk/test_cell_postgres', 'chain/chunk/test_feed',
  'chain/chunk/test_scanner', 'chain/chunk/test_scanner_jansson']
