# shellcheck shell=bash
# Talks to a database by the name that tailrace takes: a URL, or a SQLite file. Needs common.sh.

# sql DATABASE: runs standard input, and prints rows with tabs. A SQLite file is only read.
sql() {
    case $1 in
    postgres://* | postgresql://*)
        PGOPTIONS="${PGOPTIONS:-} -c client_min_messages=warning" \
            psql -XAtq -F $'\t' -v ON_ERROR_STOP=1 "$1"
        ;;
    mysql://* | mariadb://*)
        [[ $1 =~ ://([^:@]+):?([^@]*)@([^:/]+):([0-9]+)/([^?]*) ]] ||
            die "a MySQL URL must be like mysql://user@host:port/database"
        MYSQL_PWD=${BASH_REMATCH[2]} mariadb --no-defaults -NB -u "${BASH_REMATCH[1]}" \
            -h "${BASH_REMATCH[3]}" -P "${BASH_REMATCH[4]}" "${BASH_REMATCH[5]}"
        ;;
    *) sqlite3 -readonly -bail -tabs "$1" ;;
    esac
}

# new_database SERVER_URL NAME: prints its URL.
new_database() { sql "$1" <<<"CREATE DATABASE $2" && echo "${1%/*}/$2"; }

# drop_database SERVER_URL NAME: does nothing if there is none.
drop_database() {
    local force=
    [[ $1 != postgres* ]] || force='WITH (FORCE)'
    sql "$1" <<<"DROP DATABASE IF EXISTS $2 $force"
}
