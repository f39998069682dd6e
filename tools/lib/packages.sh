# shellcheck shell=bash
# Installs what is missing, on Debian or Ubuntu, as root or with sudo. Needs common.sh.

BUILD_PACKAGES=(gcc libc6-dev meson ninja-build pkg-config libargon2-dev libcurl4-openssl-dev
    libexpat1-dev libjansson-dev libmariadb-dev libmicrohttpd-dev libpq-dev libsqlite3-dev
    libssl-dev libutf8proc-dev libxxhash-dev libzstd-dev zlib1g-dev)

as_root() {
    if ((EUID == 0)); then
        "$@"
    else
        have sudo || die "run this as root, or install sudo: $*"
        sudo "$@"
    fi
}

package_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]; }

apt_updated=false
apt_update() {
    $apt_updated && return
    # One broken third-party source fails the update but leaves the lists that we need.
    quietly as_root apt-get update || say "apt-get update failed; going on with the lists at hand"
    apt_updated=true
}

# install_packages NAME...
install_packages() {
    local name missing=()
    if ! have apt-get; then
        say "no apt-get here; assuming the equivalents of: $*"
        return
    fi
    for name; do
        package_installed "$name" || missing+=("$name")
    done
    ((${#missing[@]})) || return 0
    say "installing ${missing[*]}"
    apt_update
    quietly as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        -o DPkg::Lock::Timeout=300 "${missing[@]}" || die "could not install ${missing[*]}"
}

apt_offers() {
    have apt-get || return 1
    package_installed "$1" && return
    apt_update
    [[ $(LC_ALL=C apt-cache policy "$1") == *'Candidate: '[0-9]* ]]
}

# install_from_conda PACKAGE PROGRAM: puts PROGRAM on PATH. Fails where there is no micromamba.
install_from_conda() {
    local prefix=$TOOL_CACHE/$1
    have micromamba || return 1
    say "installing $1 from conda-forge into $prefix"
    mkdir -p "$TOOL_CACHE/bin"
    rm -rf "$prefix"
    quietly micromamba create -y -p "$prefix" -c conda-forge "$1" || return 1
    ln -sf "$prefix/bin/$2" "$TOOL_CACHE/bin/$2"
}

# unpack_program PACKAGE PATH: takes one program from a package that would start a service if it
# were installed.
unpack_program() {
    local dir=$SCRATCH/unpacked-$1
    have "${2##*/}" && return
    apt_offers "$1" || return 1
    say "unpacking $2 from $1 into $TOOL_CACHE/bin"
    mkdir -p "$dir" "$TOOL_CACHE/bin"
    (cd "$dir" && quietly apt-get download "$1" && dpkg-deb -x ./*.deb .) &&
        cp "$dir$2" "$TOOL_CACHE/bin/"
}

# Enough to build tailrace and look into a SQLite standby.
install_for_build() { install_packages "${BUILD_PACKAGES[@]}" sqlite3; }

install_postgres() { [[ -n $(postgres_bin) ]] || install_packages postgresql; }

# The directory of the newest PostgreSQL server, if there is one.
postgres_bin() {
    if [[ -n ${TEST_POSTGRES_BIN:-} ]]; then
        echo "$TEST_POSTGRES_BIN"
    elif have initdb; then
        dirname "$(realpath "$(command -v initdb)")"
    else
        { compgen -G '/usr/lib/postgresql/*/bin/initdb' || true; } | sort -V | sed -n '$s,/initdb,,p'
    fi
}

# The core packages hold the programs without a system service.
install_mariadb() { install_packages mariadb-server-core mariadb-client-core; }

# Fails where MinIO can't be had. Midnight Commander is also called mc, so ours goes first.
install_minio() {
    have minio || install_from_conda minio-server minio || return 1
    have curl || install_packages curl
    [[ $(mc --version 2>/dev/null) == *RELEASE* ]] && return
    PATH=$TOOL_CACHE/bin:$PATH
    [[ -x $TOOL_CACHE/bin/mc ]] || install_from_conda minio-client mc
}

install_for_tests() {
    local extra=()
    if apt_offers libs3-dev; then extra+=(libs3-dev); fi
    install_packages "${BUILD_PACKAGES[@]}" "${extra[@]}" ca-certificates curl jq libcmocka-dev \
        openssl sqlite3 zstd
}

install_pgbouncer() {
    have pgbouncer && return
    install_packages libc-ares2 libevent-2.1-7
    unpack_program pgbouncer /usr/sbin/pgbouncer ||
        skip "what needs pgbouncer" "it is not on PATH, and apt did not supply it"
}

# moto stands in for AWS KMS. Without it, the tests that need it skip themselves.
install_moto() {
    have moto_server || install_from_conda moto moto_server ||
        skip "what needs moto" "moto_server is not on PATH, and micromamba did not supply it"
}
