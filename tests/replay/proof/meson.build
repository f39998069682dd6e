suites += ['replay/proof/test_repair']
