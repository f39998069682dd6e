support += files('reading.c', 'rig.c')
suites += ['store/test_azure', 'store/test_contract', 'store/test_credentials', 'store/test_directory',
  'store/test_faults', 'store/test_fetcher', 'store/test_follower', 'store/test_http',
  'store/test_location',
  'store/test_reply', 'store/test_retry',
  'store/test_s3', 'store/test_soak', 'store/test_tls', 'store/test_tokens',
  'store/test_url']
