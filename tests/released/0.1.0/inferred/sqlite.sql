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
CREATE TABLE tailrace_cursor (id INTEGER PRIMARY KEY CHECK (id = 1), format_version INTEGER NOT NULL, generation INTEGER NOT NULL, promoted INTEGER NOT NULL, link_id TEXT, position TEXT, state TEXT);
INSERT INTO tailrace_cursor VALUES(1,1,4,0,'5d5515d618b1c8c2','0/1928078','{"origin":"2026-12-26T08:55:54.061353009Z","source_engine":"postgres","system":"7723533820109456601","signed":false,"verified":false,"link_id":"5d5515d618b1c8c2","link_key":"manifests/incr-1798275357684-5d5515d6.json","link_created_ns":1798275357684335457,"link_is_full":false,"link_unfinished":false,"link_chunks":1,"bookmark_chunk":1,"bookmark_record":0,"bookmark_digest":"2f71326e86fd2ebf8bcf7fd25d563021c987cec8003da25df18928918fd7c07d","schema_created_ns":1798275357684335457,"schema_digest":"3d7fc10137b77dc3c3dfeec9ca9c7e4d3d38df734feb135c5bd52d61a4e0a045","tightening":false,"end_engine":"postgres","end_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/1928078\",\"systemid\":\"7723533820109456601\",\"timeline\":1}","commit_engine":"postgres","commit_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/1928078\",\"systemid\":\"7723533820109456601\",\"timeline\":1}","floor_engine":"postgres","floor_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/1928078\",\"systemid\":\"7723533820109456601\",\"timeline\":1}","floor_inclusive":true,"next_link_unsure":false,"moved_ms":1798279046324,"apply_delay_ms":0,"diverged":"","include":[],"exclude":[],"accepted_gaps":[],"hand_made":[],"altered":["public.t"],"relaxed":[],"retired_columns":["public.t.name"],"warnings":["table public.t lost column name and gained column title, which may be a rename","column public.t.n changed places, so it was dropped and added again or renamed, and no link holds what became of its old values"],"sequences":"null"}');
CREATE TABLE tailrace_schema (id INTEGER PRIMARY KEY CHECK (id = 1), definition TEXT NOT NULL);
INSERT INTO tailrace_schema VALUES(1,'{"Tables":[{"Schema":"public","Name":"purses","Columns":[{"name":"id","type":{"kind":"Integer","width":32},"default":{"kind":"None"}},{"name":"coins","type":{"kind":"Integer","width":32},"default":{"kind":"None"}}],"PrimaryKey":{"Name":"purses_pkey","Columns":[{"Column":"id","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":false,"ConstraintNamed":true,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""},"Indexes":null,"ForeignKeys":null,"CheckConstraints":null,"ExcludeConstraints":null,"RLSEnabled":false,"RLSForced":false,"Policies":null,"Comment":""},{"Schema":"public","Name":"t","Columns":[{"name":"id","type":{"kind":"Integer","width":32},"default":{"kind":"None"}},{"name":"title","type":{"kind":"Text","text_size":3},"nullable":true,"default":{"kind":"None"}},{"name":"n","type":{"kind":"Integer","width":32},"nullable":true,"default":{"kind":"None"}}],"PrimaryKey":{"Name":"t_pkey","Columns":[{"Column":"id","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":false,"ConstraintNamed":true,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""},"Indexes":null,"ForeignKeys":null,"CheckConstraints":null,"ExcludeConstraints":null,"RLSEnabled":false,"RLSForced":false,"Policies":null,"Comment":""}],"Views":null}');
CREATE TABLE IF NOT EXISTS "t" (
  "id" INTEGER NOT NULL,
  "title" TEXT,
  "n" INTEGER,
  PRIMARY KEY ("id")
);
INSERT INTO t VALUES(1,'renamed',1);
INSERT INTO t VALUES(2,NULL,2);
INSERT INTO t VALUES(3,NULL,3);
INSERT INTO t VALUES(4,NULL,4);
INSERT INTO t VALUES(5,NULL,5);
INSERT INTO t VALUES(6,NULL,6);
INSERT INTO t VALUES(7,NULL,7);
INSERT INTO t VALUES(8,NULL,8);
INSERT INTO t VALUES(9,NULL,9);
INSERT INTO t VALUES(10,NULL,10);
INSERT INTO t VALUES(11,NULL,11);
INSERT INTO t VALUES(12,NULL,12);
INSERT INTO t VALUES(13,NULL,13);
INSERT INTO t VALUES(14,NULL,14);
INSERT INTO t VALUES(15,NULL,15);
INSERT INTO t VALUES(16,NULL,16);
INSERT INTO t VALUES(17,NULL,17);
INSERT INTO t VALUES(18,NULL,18);
INSERT INTO t VALUES(19,NULL,19);
INSERT INTO t VALUES(20,NULL,20);
COMMIT;
