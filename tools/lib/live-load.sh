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
    1) echo "DELETE FROM accounts WHERE name = $a; INSERT INTO accounts VALUES ($id, $a, 1000);" ;;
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
