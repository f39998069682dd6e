synth_dep = tailrace_dep
