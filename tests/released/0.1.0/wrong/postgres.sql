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
    name text,
    n integer
);
CREATE TABLE public.t_2025 (
    id integer NOT NULL,
    name text,
    n integer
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
	(1, 'name 1', 1),
	(2, 'name 2', 2),
	(3, 'name 3', 3),
	(4, 'name 4', 4),
	(5, 'name 5', 5),
	(6, 'name 6', 6),
	(7, 'name 7', 7),
	(8, 'name 8', 8),
	(9, 'name 9', 9),
	(10, 'name 10', 10),
	(11, 'name 11', 11),
	(12, 'name 12', 12),
	(13, 'name 13', 13),
	(14, 'name 14', 14),
	(15, 'name 15', 15),
	(16, 'name 16', 16),
	(17, 'name 17', 17),
	(18, 'name 18', 18),
	(19, 'name 19', 19),
	(20, 'name 20', 20),
	(99, 'new', 99);
INSERT INTO public.tailrace_cursor VALUES
	(1, 1, 3, false, '9805b7708d6415aa', '0/192CB38', '{"origin":"2026-12-26T08:56:38.484146987Z","source_engine":"postgres","system":"7723534011783459035","signed":false,"verified":false,"link_id":"9805b7708d6415aa","link_key":"manifests/incr-1798275400633-9805b770.json","link_created_ns":1798275400633396071,"link_is_full":false,"link_unfinished":false,"link_chunks":1,"bookmark_chunk":1,"bookmark_record":0,"bookmark_digest":"fc61d2bd9454f6a50c396b274ce6b70009d5b03be4fa26eff378d72303ce7a04","schema_created_ns":1798275400633396071,"schema_digest":"dd0095c4f90bd3b839064f8a305a619edaf7decd9e728a48a1799faca0402c6c","tightening":false,"end_engine":"postgres","end_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/192CB38\",\"systemid\":\"7723534011783459035\",\"timeline\":1}","commit_engine":"postgres","commit_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/192CB38\",\"systemid\":\"7723534011783459035\",\"timeline\":1}","floor_engine":"postgres","floor_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/192CB38\",\"systemid\":\"7723534011783459035\",\"timeline\":1}","floor_inclusive":true,"next_link_unsure":false,"moved_ms":1798279049314,"apply_delay_ms":0,"diverged":"","include":[],"exclude":[],"accepted_gaps":[],"hand_made":[],"altered":["public.t","public.t_2025"],"relaxed":[],"retired_columns":[],"warnings":[],"sequences":"null"}', '2026-12-26 09:57:29.314506+00');
INSERT INTO public.tailrace_schema VALUES
	(1, '{"Tables":[{"Schema":"public","Name":"purses","Columns":[{"name":"id","type":{"kind":"Integer","width":32},"default":{"kind":"None"}},{"name":"coins","type":{"kind":"Integer","width":32},"default":{"kind":"None"}}],"PrimaryKey":{"Name":"purses_pkey","Columns":[{"Column":"id","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":false,"ConstraintNamed":true,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""},"Indexes":null,"ForeignKeys":null,"CheckConstraints":null,"ExcludeConstraints":null,"RLSEnabled":false,"RLSForced":false,"Policies":null,"Comment":""},{"Schema":"public","Name":"t","Columns":[{"name":"id","type":{"kind":"Integer","width":32},"default":{"kind":"None"}},{"name":"name","type":{"kind":"Text","text_size":3},"nullable":true,"default":{"kind":"None"}},{"name":"n","type":{"kind":"Integer","width":32},"nullable":true,"default":{"kind":"None"}}],"PrimaryKey":{"Name":"t_pkey1","Columns":[{"Column":"id","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":false,"ConstraintNamed":true,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""},"Indexes":null,"ForeignKeys":null,"CheckConstraints":null,"ExcludeConstraints":null,"RLSEnabled":false,"RLSForced":false,"Policies":null,"Comment":""},{"Schema":"public","Name":"t_2025","Columns":[{"name":"id","type":{"kind":"Integer","width":32},"default":{"kind":"None"}},{"name":"name","type":{"kind":"Text","text_size":3},"nullable":true,"default":{"kind":"None"}},{"name":"n","type":{"kind":"Integer","width":32},"nullable":true,"default":{"kind":"None"}}],"PrimaryKey":{"Name":"t_pkey","Columns":[{"Column":"id","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":false,"ConstraintNamed":true,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""},"Indexes":null,"ForeignKeys":null,"CheckConstraints":null,"ExcludeConstraints":null,"RLSEnabled":false,"RLSForced":false,"Policies":null,"Comment":""}],"Views":null}');
ALTER TABLE ONLY public.purses
    ADD CONSTRAINT purses_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.t_2025
    ADD CONSTRAINT "t_2025/t_pkey_a80bb9ac" PRIMARY KEY (id);
ALTER TABLE ONLY public.t
    ADD CONSTRAINT t_pkey1 PRIMARY KEY (id);
ALTER TABLE ONLY public.tailrace_cursor
    ADD CONSTRAINT tailrace_cursor_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tailrace_schema
    ADD CONSTRAINT tailrace_schema_pkey PRIMARY KEY (id);
