support += files('program.c', 'sample.c', 'standby.c')
suites += ['e2e/test_bad_input', 'e2e/test_chains', 'e2e/test_docs', 'e2e/test_jobs',
  'e2e/test_large_chains', 'e2e/test_maintenance', 'e2e/test_mariadb_source', 'e2e/test_requests']
support += files('cutter.c')
suites += ['e2e/test_target_faults', 'e2e/test_target_sizes']
suites += ['e2e/test_released']
suites += ['e2e/test_postgres_users']
suites += ['e2e/test_points_and_filters', 'e2e/test_waiting']
support += files('sql_client.c')
suites += ['e2e/test_diff_seeds', 'e2e/test_rows_out']
suites += ['e2e/test_hints']
suites += ['e2e/test_failover', 'e2e/test_parents']
suites += ['e2e/test_lives']
