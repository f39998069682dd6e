# shellcheck shell=bash
# Configures and builds. Needs common.sh and packages.sh.

# configure DIR [MESON OPTION...]: also applies the options to a directory that exists.
configure() {
    local dir=$1 again=()
    shift
    if [[ -f $dir/build.ninja ]]; then
        (($#)) || return 0
        again=(--reconfigure)
    fi
    quietly meson setup "${again[@]}" "$@" "$dir" || die "meson could not configure $dir"
}

# compile DIR [NINJA TARGET...]
compile() {
    local dir=$1
    shift
    say "building in $dir"
    if [[ -t 1 ]]; then
        ninja -C "$dir" "$@" || die "the build failed"
    else
        quietly ninja -C "$dir" -k 0 "$@" || die "the build failed"
    fi
}

# Leaves the optimised programs in build/.
build() {
    configure build
    compile build "$@"
}

# Sets $PROGRAMS to the directory of tailrace and tailrace-synth. Under a test, TEST_BUILD_DIR names
# one that is built already.
build_programs() {
    # shellcheck disable=SC2034 # for the caller
    PROGRAMS=${TEST_BUILD_DIR:-build}
    [[ -z ${TEST_BUILD_DIR:-} ]] || return 0
    install_for_build
    build tailrace tailrace-synth
}
