suites += ['chain/test_cache', 'chain/test_encryption', 'chain/test_key_services',
  'chain/test_kms', 'chain/test_manifest',
  'chain/test_position', 'chain/test_race', 'chain/test_schema', 'chain/test_signature',
  'chain/test_walk']
