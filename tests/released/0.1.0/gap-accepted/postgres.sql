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
CREATE TABLE public.notes (
    id integer NOT NULL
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
INSERT INTO public.notes VALUES
	(1),
	(3);
INSERT INTO public.tailrace_cursor VALUES
	(1, 1, 2, false, 'eac00ce8ec325cd2', '0/3103478', '{"origin":"2026-12-25T11:46:55.143557942Z","source_engine":"postgres","system":"7723206685835693416","signed":false,"verified":false,"link_id":"eac00ce8ec325cd2","link_key":"manifests/incr-1798199219214-eac00ce8.json","link_created_ns":1798199219214234101,"link_is_full":false,"link_unfinished":false,"link_chunks":1,"bookmark_chunk":1,"bookmark_record":0,"bookmark_digest":"7d03d169f3650098cde73e416f3eccd90d6e446f9a8248abf978444de9676781","schema_created_ns":1798199219214234101,"schema_digest":"fccc2d92f689b61a488645f110c45c8a1a76ba0a5d1a8a8dc2a8d967d9495571","tightening":false,"end_engine":"postgres","end_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/3103478\",\"systemid\":\"7723206685835693416\",\"timeline\":1}","commit_engine":"postgres","commit_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/3103478\",\"systemid\":\"7723206685835693416\",\"timeline\":1}","floor_engine":"postgres","floor_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/3103478\",\"systemid\":\"7723206685835693416\",\"timeline\":1}","floor_inclusive":true,"next_link_unsure":false,"moved_ms":1798279043841,"apply_delay_ms":0,"diverged":"","include":[],"exclude":[],"accepted_gaps":["eac00ce8"],"hand_made":[],"altered":[],"relaxed":[],"retired_columns":[],"warnings":[],"sequences":"null"}', '2026-12-26 09:57:23.845328+00');
INSERT INTO public.tailrace_schema VALUES
	(1, '{"Tables":[{"Schema":"public","Name":"notes","Columns":[{"name":"id","type":{"kind":"Integer","width":32},"default":{"kind":"None"}}],"PrimaryKey":{"Name":"notes_pkey","Columns":[{"Column":"id","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":false,"ConstraintNamed":true,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""},"Indexes":null,"ForeignKeys":null,"CheckConstraints":null,"ExcludeConstraints":null,"RLSEnabled":false,"RLSForced":false,"Policies":null,"Comment":""}],"Views":null}');
ALTER TABLE ONLY public.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tailrace_cursor
    ADD CONSTRAINT tailrace_cursor_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tailrace_schema
    ADD CONSTRAINT tailrace_schema_pkey PRIMARY KEY (id);
