subdir('cli')
subdir('synth')
subdir('benchmarks')
