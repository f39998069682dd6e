support += files('rig.c')
suites += ['replay/target/test_contract', 'replay/target/test_contract_schema']
suites += ['replay/target/test_postgres']
