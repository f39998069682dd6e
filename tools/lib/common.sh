# shellcheck shell=bash
# What every script starts with. Sourcing it changes to the checkout's root, which is $ROOT, and
# makes a directory, $SCRATCH, that is removed when the script ends.
set -euo pipefail

SCRIPT=$(realpath "$0")
STARTED_IN=$PWD
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cd "$ROOT"

# The chains that sluice wrote. The folder may be absent.
export REAL_CHAINS=${TEST_SHARED_DIR:-../shared}/chains

# Programs that are fetched without being installed live here.
TOOL_CACHE=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/tailrace-tools
export PATH=$PATH:/usr/sbin:/sbin:$TOOL_CACHE/bin
# Nothing asks a cloud's metadata service for credentials.
export AWS_EC2_METADATA_DISABLED=true NO_GCE_CHECK=true AZURE_TOKEN_CREDENTIALS=EnvironmentCredential

say() { printf '== %s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null; }
in_ci() { [[ ${CI:-} == true ]]; }

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}

# skip WHAT WHY: says what is left out. In CI nothing may be.
skip() {
    in_ci && die "$1: $2, and CI may skip nothing"
    say "skipping $1: $2"
}

# Prints the comment at the head of the running script.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$SCRIPT"; }

# answer_help ARGUMENT...: if one of them asks for it, prints the usage and exits.
answer_help() {
    [[ " $* " == *" --help "* || " $* " == *" -h "* ]] || return 0
    usage
    exit
}

# find_program NAME: prints its full path. A relative one is taken from where the script started.
find_program() { (cd "$STARTED_IN" && realpath -e "$(command -v "$1")" 2>/dev/null); }

# quietly COMMAND...: shows its output only if it fails.
quietly() {
    local log status=0
    log=$(mktemp -p "$SCRATCH")
    "$@" >"$log" 2>&1 || status=$?
    ((status == 0)) || cat "$log" >&2
    return "$status"
}

# wait_until SECONDS COMMAND...: fails if COMMAND has not succeeded by then.
wait_until() {
    local deadline=$((SECONDS + $1))
    shift
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || return 1
        sleep 0.2
    done
}

# at_exit COMMAND...: runs when the script ends, the last one added first.
exit_steps=()
at_exit() { exit_steps=("$(printf '%q ' "$@")" "${exit_steps[@]}"); }

# stop_process PID: ends a child of this script and waits for it. One that has ended is left alone,
# since another process may have its id by now.
stop_process() {
    grep -qx "$1" <<<"$(jobs -pr)" || return 0
    kill "$1" 2>/dev/null || return 0
    wait "$1" 2>/dev/null || true
}

run_exit_steps() {
    local step
    for step in "${exit_steps[@]}"; do
        eval "$step" || true
    done
}
trap run_exit_steps EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

SCRATCH=$(mktemp -d "${TMPDIR:-/tmp}/tailrace-XXXXXX")
at_exit rm -rf "$SCRATCH"
