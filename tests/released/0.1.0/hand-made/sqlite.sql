PRAGMA journal_mode = WAL;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE IF NOT EXISTS "beat" (
  "id" INTEGER NOT NULL,
  "n" INTEGER,
  PRIMARY KEY ("id")
);
INSERT INTO beat VALUES(1,8);
CREATE TABLE tailrace_cursor (id INTEGER PRIMARY KEY CHECK (id = 1), format_version INTEGER NOT NULL, generation INTEGER NOT NULL, promoted INTEGER NOT NULL, link_id TEXT, position TEXT, state TEXT);
INSERT INTO tailrace_cursor VALUES(1,1,9,0,'4c1a20dd3b8ba590','0/1960370','{"origin":"2026-12-25T11:28:46.176394251Z","source_engine":"postgres","system":"7723202132489028698","signed":false,"verified":false,"link_id":"4c1a20dd3b8ba590","link_key":"manifests/incr-1798198147756-4c1a20dd.json","link_created_ns":1798198147756390094,"link_is_full":false,"link_unfinished":false,"link_chunks":1,"bookmark_chunk":1,"bookmark_record":0,"bookmark_digest":"f0a2b2d02e2aabc9a966f4196cc3b7aa1c49d75a97b4c3a5cb90472f30268228","schema_created_ns":1798198147756390094,"schema_digest":"840a9e266a94082ca6189e40ca0b304f689835fe0e99681d4948a61cdd77047b","tightening":false,"end_engine":"postgres","end_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/1960370\",\"systemid\":\"7723202132489028698\",\"timeline\":1}","commit_engine":"postgres","commit_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/1960370\",\"systemid\":\"7723202132489028698\",\"timeline\":1}","floor_engine":"postgres","floor_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/1960370\",\"systemid\":\"7723202132489028698\",\"timeline\":1}","floor_inclusive":true,"next_link_unsure":false,"moved_ms":1798279050891,"apply_delay_ms":0,"diverged":"","include":[],"exclude":[],"accepted_gaps":[],"hand_made":["public.pets"],"altered":["public.people"],"relaxed":[],"retired_columns":["public.people.legacy"],"warnings":[],"sequences":"null"}');
CREATE TABLE tailrace_schema (id INTEGER PRIMARY KEY CHECK (id = 1), definition TEXT NOT NULL);
INSERT INTO tailrace_schema VALUES(1,'{"Tables":[{"Schema":"public","Name":"beat","Columns":[{"name":"id","type":{"kind":"Integer","width":32},"default":{"kind":"None"}},{"name":"n","type":{"kind":"Integer","width":32},"nullable":true,"default":{"kind":"None"}}],"PrimaryKey":{"Name":"beat_pkey","Columns":[{"Column":"id","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":false,"ConstraintNamed":true,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""},"Indexes":null,"ForeignKeys":null,"CheckConstraints":null,"ExcludeConstraints":null,"RLSEnabled":false,"RLSForced":false,"Policies":null,"Comment":""},{"Schema":"public","Name":"people","Columns":[{"name":"id","type":{"kind":"Integer","width":32},"default":{"kind":"None"}},{"name":"name","type":{"kind":"Varchar","length":40},"default":{"kind":"None"}},{"name":"age","type":{"kind":"Integer","width":64},"nullable":true,"default":{"kind":"None"}},{"name":"note","type":{"kind":"Text","text_size":3},"default":{"kind":"None"}},{"name":"active","type":{"kind":"Boolean"},"default":{"kind":"Literal","value":"true"}}],"PrimaryKey":{"Name":"people_pkey","Columns":[{"Column":"id","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":false,"ConstraintNamed":true,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""},"Indexes":[{"Name":"people_name","Columns":[{"Column":"name","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":false,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""}],"ForeignKeys":null,"CheckConstraints":null,"ExcludeConstraints":null,"RLSEnabled":false,"RLSForced":false,"Policies":null,"Comment":""}],"Views":null}');
CREATE TABLE IF NOT EXISTS "people" (
  "id" INTEGER NOT NULL,
  "name" TEXT NOT NULL,
  "age" INTEGER,
  "note" TEXT NOT NULL,
  "active" INTEGER NOT NULL DEFAULT 1,
  PRIMARY KEY ("id")
);
INSERT INTO people VALUES(1,'p1',20,'',1);
INSERT INTO people VALUES(2,'p2',2,'n',1);
INSERT INTO people VALUES(3,'wwwwwwwwwwwwwwwwwwwwwwwwwwwwww',5000000000,'',1);
INSERT INTO people VALUES(4,'p4',4,'',1);
INSERT INTO people VALUES(5,'p5',55,'',1);
INSERT INTO people VALUES(6,'p6',6,'',1);
INSERT INTO people VALUES(7,'p7',7,'',1);
INSERT INTO people VALUES(8,'p8',8,'',1);
INSERT INTO people VALUES(9,'p9',9,'',1);
INSERT INTO people VALUES(10,'p10',10,'',1);
INSERT INTO people VALUES(11,'p11',1,'',0);
INSERT INTO people VALUES(12,'p12',1,'',1);
CREATE TABLE pets (id integer PRIMARY KEY, owner integer, name text);
INSERT INTO pets VALUES(1,1,'Rex');
CREATE UNIQUE INDEX "people_name" ON "people" ("name");
COMMIT;
