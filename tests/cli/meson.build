suites += ['cli/test_arguments', 'cli/test_changes', 'cli/test_help', 'cli/test_reports',
  'cli/test_signals', 'cli/test_standby', 'cli/test_verify']
suites += ['cli/test_as_typed', 'cli/test_list', 'cli/test_requests']
suites += ['cli/test_export', 'cli/test_feed', 'cli/test_statements']
support += files('scene.c')
