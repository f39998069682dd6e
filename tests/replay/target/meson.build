support += files('rig.c')
suites += ['replay/target/test_contract', 'replay/target/test_contract_schema',
  'replay/target/test_expressions', 'replay/target/test_mysql', 'replay/target/test_portable',
  'replay/target/test_postgres', 'replay/target/test_sqlite']

suites += ['replay/target/test_mysql_session']
suites += ['replay/target/test_renames']
suites += ['replay/target/test_postgres_kept']
