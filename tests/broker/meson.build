suites += ['broker/test_pace', 'broker/test_pace_week']
