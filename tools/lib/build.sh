# shellcheck shell=bash
# Configures and builds. Needs common.sh.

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
