suites += ['base/test_base']
