PRAGMA journal_mode = WAL;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE IF NOT EXISTS "notes" (
  "id" INTEGER NOT NULL,
  PRIMARY KEY ("id")
);
INSERT INTO notes VALUES(1);
INSERT INTO notes VALUES(3);
CREATE TABLE tailrace_cursor (id INTEGER PRIMARY KEY CHECK (id = 1), format_version INTEGER NOT NULL, generation INTEGER NOT NULL, promoted INTEGER NOT NULL, link_id TEXT, position TEXT, state TEXT);
INSERT INTO tailrace_cursor VALUES(1,1,2,0,'eac00ce8ec325cd2','0/3103478','{"origin":"2026-12-25T11:46:55.143557942Z","source_engine":"postgres","system":"7723206685835693416","signed":false,"verified":false,"link_id":"eac00ce8ec325cd2","link_key":"manifests/incr-1798199219214-eac00ce8.json","link_created_ns":1798199219214234101,"link_is_full":false,"link_unfinished":false,"link_chunks":1,"bookmark_chunk":1,"bookmark_record":0,"bookmark_digest":"7d03d169f3650098cde73e416f3eccd90d6e446f9a8248abf978444de9676781","schema_created_ns":1798199219214234101,"schema_digest":"fccc2d92f689b61a488645f110c45c8a1a76ba0a5d1a8a8dc2a8d967d9495571","tightening":false,"end_engine":"postgres","end_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/3103478\",\"systemid\":\"7723206685835693416\",\"timeline\":1}","commit_engine":"postgres","commit_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/3103478\",\"systemid\":\"7723206685835693416\",\"timeline\":1}","floor_engine":"postgres","floor_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/3103478\",\"systemid\":\"7723206685835693416\",\"timeline\":1}","floor_inclusive":true,"next_link_unsure":false,"moved_ms":1798279043231,"apply_delay_ms":0,"diverged":"","include":[],"exclude":[],"accepted_gaps":["eac00ce8"],"hand_made":[],"altered":[],"relaxed":[],"retired_columns":[],"warnings":[],"sequences":"null"}');
CREATE TABLE tailrace_schema (id INTEGER PRIMARY KEY CHECK (id = 1), definition TEXT NOT NULL);
INSERT INTO tailrace_schema VALUES(1,'{"Tables":[{"Schema":"public","Name":"notes","Columns":[{"name":"id","type":{"kind":"Integer","width":32},"default":{"kind":"None"}}],"PrimaryKey":{"Name":"notes_pkey","Columns":[{"Column":"id","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":false,"ConstraintNamed":true,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""},"Indexes":null,"ForeignKeys":null,"CheckConstraints":null,"ExcludeConstraints":null,"RLSEnabled":false,"RLSForced":false,"Policies":null,"Comment":""}],"Views":null}');
COMMIT;
