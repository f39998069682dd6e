# tools/fuzz configures a build for these, with clang and the sanitizers.
foreach harness : ['catalog', 'chunk', 'manifest', 'position']
  executable('fuzz_' + harness, 'fuzz_' + harness + '.c', dependencies: tailrace_dep,
    link_args: '-fsanitize=fuzzer', build_by_default: false)
endforeach
