executable('decode', 'decode.c', dependencies: tailrace_dep)
