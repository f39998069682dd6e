# shellcheck shell=bash
# The source of tools/live-check, in SQL that PostgreSQL and MariaDB both take. It has what trips
# followers up: key moves, unique swaps, cascades two levels deep, and equal rows with no key.

ACCOUNT_COUNT=50

load_schema() {
    local i
    cat <<'SQL'
CREATE TABLE accounts (id int PRIMARY KEY, name varchar(20) NOT NULL UNIQUE, balance int NOT NULL);
CREATE TABLE orders (id int PRIMARY KEY, account int NOT NULL,
    FOREIGN KEY (account) REFERENCES accounts (id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE parcels (id int PRIMARY KEY, for_order int,
    FOREIGN KEY (for_order) REFERENCES orders (id) ON DELETE SET NULL);
CREATE TABLE journal (amount int, note varchar(20));
SQL
    for ((i = 0; i < ACCOUNT_COUNT; i++)); do
        echo "INSERT INTO accounts VALUES ($i, 'a$i', 1000);"
    done
}

load_contents_query() {
    cat <<'SQL'
SELECT 'accounts', id, name, balance FROM accounts;
SELECT 'orders', id, account FROM orders;
SELECT 'parcels', id, coalesce(for_order, -1) FROM parcels;
SELECT 'journal', amount, coalesce(note, 'none') FROM journal;
SQL
}

# Accounts are found by name, since their ids move.
load_serial=$ACCOUNT_COUNT
load_transaction() {
    local one=$((RANDOM % ACCOUNT_COUNT)) amount=$((RANDOM % 5)) id=$((++load_serial))
    local a="'a$one'" b="'a$(((one + 1 + RANDOM % (ACCOUNT_COUNT - 1)) % ACCOUNT_COUNT))'"
    echo "BEGIN;
UPDATE accounts SET balance = balance - $amount WHERE name = $a;
UPDATE accounts SET balance = balance + $amount WHERE name = $b;
INSERT INTO journal VALUES ($amount, NULL);"
    case $((RANDOM % 10)) in
    0) echo "UPDATE accounts SET id = $id WHERE name = $a;" ;;
    1) echo "DELETE FROM accounts WHERE name = $a;
INSERT INTO accounts (id, name, balance) VALUES ($id, $a, 1000);" ;;
    2) echo "UPDATE accounts SET name = 'spare' WHERE name = $a;
UPDATE accounts SET name = $a WHERE name = $b;
UPDATE accounts SET name = $b WHERE name = 'spare';" ;;
    3) echo "UPDATE journal SET note = 'seen' WHERE amount = $amount AND note IS NULL;" ;;
    4) echo "DELETE FROM journal WHERE amount = $amount AND note = 'seen';" ;;
    *) echo "INSERT INTO orders SELECT $id, id FROM accounts WHERE name = $a;
INSERT INTO parcels VALUES ($id, $id);" ;;
    esac
    echo 'COMMIT;'
}

# Tables for MIGRATIONS, which are in PostgreSQL's SQL. Each migration writes to its table too.
migration_schema() {
    local table
    for table in added renamed retyped swapped rotated readded; do
        echo "CREATE TABLE $table (id int PRIMARY KEY, name text NOT NULL, n int);
INSERT INTO $table SELECT i, 'row ' || i, i FROM generate_series(1, 500) i;"
    done
}

# shellcheck disable=SC2034 # for the caller
MIGRATIONS=(
    "ALTER TABLE added ADD tier text NOT NULL DEFAULT 'basic'; ALTER TABLE added ALTER tier DROP DEFAULT; INSERT INTO added VALUES (0, 'new', 0, 'gold')"
    "ALTER TABLE renamed RENAME name TO title; UPDATE renamed SET title = 'new' WHERE id = 1"
    "ALTER TABLE accounts ADD token text DEFAULT md5(random()::text)"
    "ALTER TABLE retyped ALTER name TYPE int USING length(name) * id; UPDATE retyped SET n = 0 WHERE id = 1"
    "BEGIN; CREATE TABLE next (LIKE swapped INCLUDING ALL); INSERT INTO next SELECT id, 'next', n * 2 FROM swapped WHERE id > 5; DROP TABLE swapped; ALTER TABLE next RENAME TO swapped; COMMIT"
    "BEGIN; ALTER TABLE rotated RENAME TO archive; CREATE TABLE rotated (LIKE archive INCLUDING ALL); COMMIT; INSERT INTO rotated VALUES (1, 'new', 1)"
    "ALTER TABLE added ADD n2 int; UPDATE added SET n2 = n * 100"
    "ALTER TABLE added DROP n; ALTER TABLE added RENAME n2 TO n"
    "ALTER TABLE readded DROP n; ALTER TABLE readded ADD n int"
)

migration_contents_query() {
    cat <<'SQL'
SELECT 'accounts', id, token FROM accounts;
SELECT 'added', id, name, n, tier FROM added;
SELECT 'renamed', id, title, n FROM renamed;
SELECT 'retyped', id, name, n FROM retyped;
SELECT 'swapped', id, name, n FROM swapped;
SELECT 'rotated', id, name, n FROM rotated;
SELECT 'archive', id, name, n FROM archive;
SELECT 'readded', id, name, coalesce(n, -1) FROM readded;
SQL
}
