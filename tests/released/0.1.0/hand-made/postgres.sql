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
CREATE TABLE public.beat (
    id integer NOT NULL,
    n integer
);
CREATE TABLE public.people (
    id integer NOT NULL,
    name character varying(40) NOT NULL,
    age bigint,
    note text NOT NULL,
    active boolean DEFAULT true NOT NULL
);
CREATE TABLE public.pets (
    id integer NOT NULL,
    owner integer,
    name text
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
INSERT INTO public.beat VALUES
	(1, 8);
INSERT INTO public.people VALUES
	(2, 'p2', 2, 'n', true),
	(1, 'p1', 20, '', true),
	(3, 'wwwwwwwwwwwwwwwwwwwwwwwwwwwwww', 5000000000, '', true),
	(4, 'p4', 4, '', true),
	(5, 'p5', 55, '', true),
	(7, 'p7', 7, '', true),
	(8, 'p8', 8, '', true),
	(9, 'p9', 9, '', true),
	(10, 'p10', 10, '', true),
	(11, 'p11', 1, '', false),
	(12, 'p12', 1, '', true),
	(6, 'p6', 6, '', true);
INSERT INTO public.pets VALUES
	(1, 1, 'Rex');
INSERT INTO public.tailrace_cursor VALUES
	(1, 1, 9, false, '4c1a20dd3b8ba590', '0/1960370', '{"origin":"2026-12-25T11:28:46.176394251Z","source_engine":"postgres","system":"7723202132489028698","signed":false,"verified":false,"link_id":"4c1a20dd3b8ba590","link_key":"manifests/incr-1798198147756-4c1a20dd.json","link_created_ns":1798198147756390094,"link_is_full":false,"link_unfinished":false,"link_chunks":1,"bookmark_chunk":1,"bookmark_record":0,"bookmark_digest":"f0a2b2d02e2aabc9a966f4196cc3b7aa1c49d75a97b4c3a5cb90472f30268228","schema_created_ns":1798198147756390094,"schema_digest":"840a9e266a94082ca6189e40ca0b304f689835fe0e99681d4948a61cdd77047b","tightening":false,"end_engine":"postgres","end_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/1960370\",\"systemid\":\"7723202132489028698\",\"timeline\":1}","commit_engine":"postgres","commit_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/1960370\",\"systemid\":\"7723202132489028698\",\"timeline\":1}","floor_engine":"postgres","floor_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/1960370\",\"systemid\":\"7723202132489028698\",\"timeline\":1}","floor_inclusive":true,"next_link_unsure":false,"moved_ms":1798279051938,"apply_delay_ms":0,"diverged":"","include":[],"exclude":[],"accepted_gaps":[],"hand_made":["public.pets"],"altered":["public.people"],"relaxed":[],"retired_columns":["public.people.legacy"],"warnings":[],"sequences":"null"}', '2026-12-26 09:57:31.945016+00');
INSERT INTO public.tailrace_schema VALUES
	(1, '{"Tables":[{"Schema":"public","Name":"beat","Columns":[{"name":"id","type":{"kind":"Integer","width":32},"default":{"kind":"None"}},{"name":"n","type":{"kind":"Integer","width":32},"nullable":true,"default":{"kind":"None"}}],"PrimaryKey":{"Name":"beat_pkey","Columns":[{"Column":"id","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":false,"ConstraintNamed":true,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""},"Indexes":null,"ForeignKeys":null,"CheckConstraints":null,"ExcludeConstraints":null,"RLSEnabled":false,"RLSForced":false,"Policies":null,"Comment":""},{"Schema":"public","Name":"people","Columns":[{"name":"id","type":{"kind":"Integer","width":32},"default":{"kind":"None"}},{"name":"name","type":{"kind":"Varchar","length":40},"default":{"kind":"None"}},{"name":"age","type":{"kind":"Integer","width":64},"nullable":true,"default":{"kind":"None"}},{"name":"note","type":{"kind":"Text","text_size":3},"default":{"kind":"None"}},{"name":"active","type":{"kind":"Boolean"},"default":{"kind":"Literal","value":"true"}}],"PrimaryKey":{"Name":"people_pkey","Columns":[{"Column":"id","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":false,"ConstraintNamed":true,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""},"Indexes":[{"Name":"people_name","Columns":[{"Column":"name","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":false,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""}],"ForeignKeys":null,"CheckConstraints":null,"ExcludeConstraints":null,"RLSEnabled":false,"RLSForced":false,"Policies":null,"Comment":""}],"Views":null}');
ALTER TABLE ONLY public.beat
    ADD CONSTRAINT beat_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.people
    ADD CONSTRAINT people_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.pets
    ADD CONSTRAINT pets_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tailrace_cursor
    ADD CONSTRAINT tailrace_cursor_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tailrace_schema
    ADD CONSTRAINT tailrace_schema_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX people_name ON public.people USING btree (name);
