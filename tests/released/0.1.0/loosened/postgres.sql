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
CREATE TABLE public.users (
    id integer NOT NULL,
    email text NOT NULL,
    plan text,
    age integer
);
INSERT INTO public.tailrace_cursor VALUES
	(1, 1, 2, false, '85eef6cf16e573de', '0/19266B8', '{"origin":"2026-12-26T08:36:47.015497402Z","source_engine":"postgres","system":"7723528889740740542","signed":false,"verified":false,"link_id":"85eef6cf16e573de","link_key":"manifests/incr-1798274209410-85eef6cf.json","link_created_ns":1798274209410769188,"link_is_full":false,"link_unfinished":true,"link_chunks":1,"bookmark_chunk":0,"bookmark_record":3,"bookmark_digest":"de3576ac448ae81ff1cc6b976636e66fcf2adcfe4acf924e373d788ee6151724","schema_created_ns":1798274206339603964,"schema_digest":"cc4323fbb66f1a3cc8d7413dc6bc3d76326bf992c6819b94b6bee9a3085184d4","tightening":false,"end_engine":"postgres","end_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/1926728\",\"systemid\":\"7723528889740740542\",\"timeline\":1}","commit_engine":"postgres","commit_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/19266B8\",\"systemid\":\"7723528889740740542\",\"timeline\":1}","floor_engine":"postgres","floor_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/19266B8\",\"systemid\":\"7723528889740740542\",\"timeline\":1}","floor_inclusive":true,"next_link_unsure":false,"moved_ms":1798279045274,"apply_delay_ms":0,"diverged":"","include":[],"exclude":[],"accepted_gaps":[],"hand_made":[],"altered":["public.users"],"relaxed":[],"retired_columns":["public.users.plan"],"warnings":[],"sequences":"null"}', '2026-12-26 09:57:25.276385+00');
INSERT INTO public.tailrace_schema VALUES
	(1, '{"Tables":[{"Schema":"public","Name":"users","Columns":[{"name":"id","type":{"kind":"Integer","width":32},"default":{"kind":"None"}},{"name":"email","type":{"kind":"Text","text_size":3},"default":{"kind":"None"}},{"name":"plan","type":{"kind":"Text","text_size":3},"default":{"kind":"Literal","value":"free"}},{"name":"age","type":{"kind":"Integer","width":32},"nullable":true,"default":{"kind":"None"}}],"PrimaryKey":{"Name":"users_pkey","Columns":[{"Column":"id","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":false,"ConstraintNamed":true,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""},"Indexes":[{"Name":"users_email_key","Columns":[{"Column":"email","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":true,"ConstraintNamed":true,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""}],"ForeignKeys":null,"CheckConstraints":[{"Name":"users_age_check","Expr":"(age \u003e= 0)","ExprDialect":"postgres"}],"ExcludeConstraints":null,"RLSEnabled":false,"RLSForced":false,"Policies":null,"Comment":""}],"Views":null}');
INSERT INTO public.users VALUES
	(1, 'a@x', 'pro', 30),
	(2, 'b@x', 'pro', 40);
ALTER TABLE ONLY public.tailrace_cursor
    ADD CONSTRAINT tailrace_cursor_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tailrace_schema
    ADD CONSTRAINT tailrace_schema_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);
