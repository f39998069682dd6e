# shellcheck shell=bash
# Private servers on free loopback ports, with their data in $SCRATCH. Each is installed if it is
# missing, exports the variables that the tests read, and stops when the script ends. A server
# whose variable is already set is used as it is. Needs common.sh and packages.sh.

# Below the kernel's ephemeral range, so that no client takes the port before the server does.
free_port() {
    local port
    while port=$((20000 + RANDOM % 12000)); (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do :; done
    echo "$port"
}

# await_server NAME LOG COMMAND...: waits until COMMAND finds the server ready.
await_server() {
    local name=$1 log=$2
    shift 2
    wait_until 120 "$@" && return
    cat "$log" >&2
    die "$name did not start"
}

# PostgreSQL refuses to run as root.
as_postgres() {
    if ((EUID == 0)); then
        (cd / && runuser -u postgres -- "$@")
    else
        "$@"
    fi
}

# start_postgres [SETTING=VALUE...]: exports TEST_POSTGRES_URL (a superuser) and
# TEST_POSTGRES_BIN. Durability is PostgreSQL's default unless a setting says otherwise.
start_postgres() {
    local dir port setting
    install_postgres
    TEST_POSTGRES_BIN=$(postgres_bin)
    [[ -n $TEST_POSTGRES_BIN ]] || die "PostgreSQL's initdb is not on PATH"
    export TEST_POSTGRES_BIN PATH=$PATH:$TEST_POSTGRES_BIN
    [[ -z ${TEST_POSTGRES_URL:-} ]] || return 0

    port=$(free_port)
    dir=$SCRATCH/postgres-$port
    say "starting PostgreSQL on port $port"
    mkdir "$dir"
    if ((EUID == 0)); then
        chmod a+x "$SCRATCH"
        chown postgres "$dir"
    fi
    quietly as_postgres "$TEST_POSTGRES_BIN/initdb" --no-sync -A trust -U postgres -E UTF8 \
        --locale=C.UTF-8 "$dir/data"
    for setting in "port=$port" listen_addresses=127.0.0.1 "unix_socket_directories=$dir" \
        wal_level=logical max_connections=300 "$@"; do
        echo "${setting%%=*} = '${setting#*=}'"
    done >>"$dir/data/postgresql.conf"
    at_exit quietly as_postgres "$TEST_POSTGRES_BIN/pg_ctl" -D "$dir/data" -m immediate stop
    quietly as_postgres "$TEST_POSTGRES_BIN/pg_ctl" -D "$dir/data" -l "$dir/log" -W start
    await_server PostgreSQL "$dir/log" "$TEST_POSTGRES_BIN/pg_isready" -h 127.0.0.1 -p "$port"
    export TEST_POSTGRES_URL=postgres://postgres@127.0.0.1:$port/postgres
}

# start_mariadb [MARIADBD OPTION...]: exports TEST_MYSQL_URL (root).
start_mariadb() {
    local dir port user
    install_mariadb
    [[ -z ${TEST_MYSQL_URL:-} ]] || return 0

    port=$(free_port)
    dir=$SCRATCH/mariadb-$port
    user=$(id -un)
    say "starting MariaDB on port $port"
    mkdir "$dir"
    quietly mariadb-install-db --no-defaults --force --datadir="$dir/data" --skip-test-db \
        --auth-root-authentication-method=normal
    mariadbd --no-defaults --user="$user" --datadir="$dir/data" --socket="$dir/socket" \
        --bind-address=127.0.0.1 --port="$port" --max-allowed-packet=256M "$@" \
        >"$dir/log" 2>&1 &
    at_exit stop_process $!
    await_server MariaDB "$dir/log" mariadb --no-defaults -h 127.0.0.1 -P "$port" -u root -e 'DO 1'
    export TEST_MYSQL_URL=mysql://root@127.0.0.1:$port/mysql
}

# Exports TEST_S3_ENDPOINT, TEST_S3_ACCESS_KEY and TEST_S3_SECRET_KEY, and puts mc on PATH. Where
# MinIO can't be had it says so and sets none of them.
start_minio() {
    local dir port
    if ! install_minio; then
        skip "what needs MinIO" "minio and mc are not on PATH, and micromamba did not supply them"
        return
    fi
    [[ -z ${TEST_S3_ENDPOINT:-} ]] || return 0

    port=$(free_port)
    dir=$SCRATCH/minio-$port
    say "starting MinIO on port $port"
    mkdir "$dir"
    export TEST_S3_ENDPOINT=http://127.0.0.1:$port
    export TEST_S3_ACCESS_KEY=tailrace TEST_S3_SECRET_KEY=tailrace-secret
    MINIO_ROOT_USER=$TEST_S3_ACCESS_KEY MINIO_ROOT_PASSWORD=$TEST_S3_SECRET_KEY MINIO_UPDATE=off \
        MINIO_BROWSER=off MINIO_CALLHOME_ENABLE=off \
        minio server --certs-dir "$dir/certs" --address "127.0.0.1:$port" "$dir/data" \
        >"$dir/log" 2>&1 &
    at_exit stop_process $!
    await_server MinIO "$dir/log" curl -fs --noproxy '*' "$TEST_S3_ENDPOINT/minio/health/cluster"
}
