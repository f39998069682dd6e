SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.purses (
    id integer NOT NULL,
    coins integer NOT NULL
);
CREATE TABLE public.t (
    id integer NOT NULL,
    n integer,
    title text
);
CREATE TABLE public.tailrace_cursor (
    id integer DEFAULT 1 NOT NULL,
    format_version integer,
    generation bigint NOT NULL,
    promoted boolean,
    link_id text,
    "position" text,
    state text,
    updated_at timestamp with time zone,
    CONSTRAINT tailrace_cursor_id_check CHECK ((id = 1))
);
CREATE TABLE public.tailrace_schema (
    id integer DEFAULT 1 NOT NULL,
    definition text,
    CONSTRAINT tailrace_schema_id_check CHECK ((id = 1))
);
INSERT INTO public.purses VALUES
	(1, 250),
	(2, 250),
	(3, 248),
	(4, 252);
INSERT INTO public.t VALUES
	(2, 2, NULL),
	(3, 3, NULL),
	(4, 4, NULL),
	(5, 5, NULL),
	(6, 6, NULL),
	(7, 7, NULL),
	(8, 8, NULL),
	(9, 9, NULL),
	(10, 10, NULL),
	(11, 11, NULL),
	(12, 12, NULL),
	(13, 13, NULL),
	(14, 14, NULL),
	(15, 15, NULL),
	(16, 16, NULL),
	(17, 17, NULL),
	(18, 18, NULL),
	(19, 19, NULL),
	(20, 20, NULL),
	(1, 1, 'renamed');
INSERT INTO public.tailrace_cursor VALUES
	(1, 1, 4, false, '5d5515d618b1c8c2', '0/1928078', '{"origin":"2026-12-26T08:55:54.061353009Z","source_engine":"postgres","system":"7723533820109456601","signed":false,"verified":false,"link_id":"5d5515d618b1c8c2","link_key":"manifests/incr-1798275357684-5d5515d6.json","link_created_ns":1798275357684335457,"link_is_full":false,"link_unfinished":false,"link_chunks":1,"bookmark_chunk":1,"bookmark_record":0,"bookmark_digest":"2f71326e86fd2ebf8bcf7fd25d563021c987cec8003da25df18928918fd7c07d","schema_created_ns":1798275357684335457,"schema_digest":"3d7fc10137b77dc3c3dfeec9ca9c7e4d3d38df734feb135c5bd52d61a4e0a045","tightening":false,"end_engine":"postgres","end_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/1928078\",\"systemid\":\"7723533820109456601\",\"timeline\":1}","commit_engine":"postgres","commit_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/1928078\",\"systemid\":\"7723533820109456601\",\"timeline\":1}","floor_engine":"postgres","floor_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/1928078\",\"systemid\":\"7723533820109456601\",\"timeline\":1}","floor_inclusive":true,"next_link_unsure":false,"moved_ms":1798279047184,"apply_delay_ms":0,"diverged":"","include":[],"exclude":[],"accepted_gaps":[],"hand_made":[],"altered":["public.t"],"relaxed":[],"retired_columns":["public.t.name"],"warnings":["table public.t lost column name and gained column title, which may be a rename","column public.t.n changed places, so it was dropped and added again or renamed, and no link holds what became of its old values"],"sequences":"null"}', '2026-12-26 09:57:27.189225+00');
INSERT INTO public.tailrace_schema VALUES
	(1, '{"Tables":[{"Schema":"public","Name":"purses","Columns":[{"name":"id","type":{"kind":"Integer","width":32},"default":{"kind":"None"}},{"name":"coins","type":{"kind":"Integer","width":32},"default":{"kind":"None"}}],"PrimaryKey":{"Name":"purses_pkey","Columns":[{"Column":"id","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":false,"ConstraintNamed":true,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""},"Indexes":null,"ForeignKeys":null,"CheckConstraints":null,"ExcludeConstraints":null,"RLSEnabled":false,"RLSForced":false,"Policies":null,"Comment":""},{"Schema":"public","Name":"t","Columns":[{"name":"id","type":{"kind":"Integer","width":32},"default":{"kind":"None"}},{"name":"title","type":{"kind":"Text","text_size":3},"nullable":true,"default":{"kind":"None"}},{"name":"n","type":{"kind":"Integer","width":32},"nullable":true,"default":{"kind":"None"}}],"PrimaryKey":{"Name":"t_pkey","Columns":[{"Column":"id","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":false,"ConstraintNamed":true,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""},"Indexes":null,"ForeignKeys":null,"CheckConstraints":null,"ExcludeConstraints":null,"RLSEnabled":false,"RLSForced":false,"Policies":null,"Comment":""}],"Views":null}');
ALTER TABLE ONLY public.purses
    ADD CONSTRAINT purses_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.t
    ADD CONSTRAINT t_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tailrace_cursor
    ADD CONSTRAINT tailrace_cursor_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tailrace_schema
    ADD CONSTRAINT tailrace_schema_pkey PRIMARY KEY (id);
