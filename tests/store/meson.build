support += files('reading.c')
suites += ['store/test_contract']
