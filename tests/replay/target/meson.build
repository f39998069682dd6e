support += files('rig.c')
suites += ['replay/target/test_contract', 'replay/target/test_contract_schema']
suites += ['replay/target/test_postgres']
suites += ['replay/target/test_expressions', 'replay/target/test_portable',
  'replay/target/test_sqlite', 'replay/target/test_mysql']
