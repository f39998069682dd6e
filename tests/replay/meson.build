suites += ['replay/test_folding', 'replay/test_simulation']
