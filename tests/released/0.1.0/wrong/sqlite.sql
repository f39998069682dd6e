PRAGMA journal_mode = WAL;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE IF NOT EXISTS "purses" (
  "id" INTEGER NOT NULL,
  "coins" INTEGER NOT NULL,
  PRIMARY KEY ("id")
);
INSERT INTO purses VALUES(1,250);
INSERT INTO purses VALUES(2,250);
INSERT INTO purses VALUES(3,248);
INSERT INTO purses VALUES(4,252);
CREATE TABLE IF NOT EXISTS "t" (
  "id" INTEGER NOT NULL,
  "name" TEXT,
  "n" INTEGER,
  PRIMARY KEY ("id")
);
INSERT INTO t VALUES(1,'name 1',1);
INSERT INTO t VALUES(2,'name 2',2);
INSERT INTO t VALUES(3,'name 3',3);
INSERT INTO t VALUES(4,'name 4',4);
INSERT INTO t VALUES(5,'name 5',5);
INSERT INTO t VALUES(6,'name 6',6);
INSERT INTO t VALUES(7,'name 7',7);
INSERT INTO t VALUES(8,'name 8',8);
INSERT INTO t VALUES(9,'name 9',9);
INSERT INTO t VALUES(10,'name 10',10);
INSERT INTO t VALUES(11,'name 11',11);
INSERT INTO t VALUES(12,'name 12',12);
INSERT INTO t VALUES(13,'name 13',13);
INSERT INTO t VALUES(14,'name 14',14);
INSERT INTO t VALUES(15,'name 15',15);
INSERT INTO t VALUES(16,'name 16',16);
INSERT INTO t VALUES(17,'name 17',17);
INSERT INTO t VALUES(18,'name 18',18);
INSERT INTO t VALUES(19,'name 19',19);
INSERT INTO t VALUES(20,'name 20',20);
INSERT INTO t VALUES(99,'new',99);
CREATE TABLE tailrace_cursor (id INTEGER PRIMARY KEY CHECK (id = 1), format_version INTEGER NOT NULL, generation INTEGER NOT NULL, promoted INTEGER NOT NULL, link_id TEXT, position TEXT, state TEXT);
INSERT INTO tailrace_cursor VALUES(1,1,3,0,'9805b7708d6415aa','0/192CB38','{"origin":"2026-12-26T08:56:38.484146987Z","source_engine":"postgres","system":"7723534011783459035","signed":false,"verified":false,"link_id":"9805b7708d6415aa","link_key":"manifests/incr-1798275400633-9805b770.json","link_created_ns":1798275400633396071,"link_is_full":false,"link_unfinished":false,"link_chunks":1,"bookmark_chunk":1,"bookmark_record":0,"bookmark_digest":"fc61d2bd9454f6a50c396b274ce6b70009d5b03be4fa26eff378d72303ce7a04","schema_created_ns":1798275400633396071,"schema_digest":"dd0095c4f90bd3b839064f8a305a619edaf7decd9e728a48a1799faca0402c6c","tightening":false,"end_engine":"postgres","end_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/192CB38\",\"systemid\":\"7723534011783459035\",\"timeline\":1}","commit_engine":"postgres","commit_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/192CB38\",\"systemid\":\"7723534011783459035\",\"timeline\":1}","floor_engine":"postgres","floor_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/192CB38\",\"systemid\":\"7723534011783459035\",\"timeline\":1}","floor_inclusive":true,"next_link_unsure":false,"moved_ms":1798279048685,"apply_delay_ms":0,"diverged":"","include":[],"exclude":[],"accepted_gaps":[],"hand_made":[],"altered":["public.t","public.t_2025"],"relaxed":[],"retired_columns":[],"warnings":[],"sequences":"null"}');
CREATE TABLE tailrace_schema (id INTEGER PRIMARY KEY CHECK (id = 1), definition TEXT NOT NULL);
INSERT INTO tailrace_schema VALUES(1,'{"Tables":[{"Schema":"public","Name":"purses","Columns":[{"name":"id","type":{"kind":"Integer","width":32},"default":{"kind":"None"}},{"name":"coins","type":{"kind":"Integer","width":32},"default":{"kind":"None"}}],"PrimaryKey":{"Name":"purses_pkey","Columns":[{"Column":"id","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":false,"ConstraintNamed":true,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""},"Indexes":null,"ForeignKeys":null,"CheckConstraints":null,"ExcludeConstraints":null,"RLSEnabled":false,"RLSForced":false,"Policies":null,"Comment":""},{"Schema":"public","Name":"t","Columns":[{"name":"id","type":{"kind":"Integer","width":32},"default":{"kind":"None"}},{"name":"name","type":{"kind":"Text","text_size":3},"nullable":true,"default":{"kind":"None"}},{"name":"n","type":{"kind":"Integer","width":32},"nullable":true,"default":{"kind":"None"}}],"PrimaryKey":{"Name":"t_pkey1","Columns":[{"Column":"id","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":false,"ConstraintNamed":true,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""},"Indexes":null,"ForeignKeys":null,"CheckConstraints":null,"ExcludeConstraints":null,"RLSEnabled":false,"RLSForced":false,"Policies":null,"Comment":""},{"Schema":"public","Name":"t_2025","Columns":[{"name":"id","type":{"kind":"Integer","width":32},"default":{"kind":"None"}},{"name":"name","type":{"kind":"Text","text_size":3},"nullable":true,"default":{"kind":"None"}},{"name":"n","type":{"kind":"Integer","width":32},"nullable":true,"default":{"kind":"None"}}],"PrimaryKey":{"Name":"t_pkey","Columns":[{"Column":"id","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":false,"ConstraintNamed":true,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""},"Indexes":null,"ForeignKeys":null,"CheckConstraints":null,"ExcludeConstraints":null,"RLSEnabled":false,"RLSForced":false,"Policies":null,"Comment":""}],"Views":null}');
CREATE TABLE IF NOT EXISTS "t_2025" (
  "id" INTEGER NOT NULL,
  "name" TEXT,
  "n" INTEGER,
  PRIMARY KEY ("id")
);
COMMIT;
