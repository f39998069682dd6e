suites += ['synth/test_writer']
