suites += ['broker/test_broker', 'broker/test_journal', 'broker/test_listener',
  'broker/test_notifier', 'broker/test_pace', 'broker/test_pace_week']
support += files('stage.c')
