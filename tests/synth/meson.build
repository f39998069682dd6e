suites += ['synth/test_program', 'synth/test_writer']
