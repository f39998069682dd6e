-- As many of pgbench's transactions as the pgbench chain holds, for logical replication's backlog.
DO $$
DECLARE
    account int;
    teller int;
    branch int;
    amount int;
BEGIN
    FOR n IN 1..100000 LOOP
        account := 1 + floor(random() * 500000);
        teller := 1 + floor(random() * 50);
        branch := 1 + floor(random() * 5);
        amount := floor(random() * 10001) - 5000;
        UPDATE pgbench_accounts SET abalance = abalance + amount WHERE aid = account;
        UPDATE pgbench_tellers SET tbalance = tbalance + amount WHERE tid = teller;
        UPDATE pgbench_branches SET bbalance = bbalance + amount WHERE bid = branch;
        INSERT INTO pgbench_history (id, tid, bid, aid, delta, mtime) OVERRIDING SYSTEM VALUE
            VALUES (n, teller, branch, account, amount, localtimestamp);
        COMMIT;
    END LOOP;
END $$;
