suites += ['replay/proof/test_check', 'replay/proof/test_prover', 'replay/proof/test_repair']
