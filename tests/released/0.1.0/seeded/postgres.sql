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
CREATE TABLE public.log (
    level text,
    code integer,
    ratio double precision,
    detail jsonb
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
CREATE TABLE public.users (
    email text NOT NULL,
    name text
);
INSERT INTO public.log VALUES
	('info', 1, 0.1, '{"a": 1}'),
	('info', 1, 0.1, '{"a": 1}'),
	('info', 1, 0.1, '{"a": 1}'),
	(NULL, NULL, NULL, NULL),
	('warn', 2, 0.5, NULL);
INSERT INTO public.tailrace_cursor VALUES
	(1, 1, 1, false, '99812ac9e18cbc18', '0/3D0FF78', '{"origin":"2026-12-25T11:26:52.462406108Z","source_engine":"postgres","system":"","signed":false,"verified":false,"link_id":"99812ac9e18cbc18","link_key":"manifest.json","link_created_ns":1798198012424855680,"link_is_full":true,"link_unfinished":false,"link_chunks":2,"bookmark_chunk":0,"bookmark_record":0,"bookmark_digest":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","schema_created_ns":1798198012424855680,"schema_digest":"09b28d8e37d00aef2d1caad54acde4aead604e5f63f44ec756edf83fe3fad2fa","tightening":false,"end_engine":"postgres","end_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/3D0FF78\"}","commit_engine":"postgres","commit_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/3D0FF78\"}","floor_engine":"postgres","floor_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/3D0FF78\"}","floor_inclusive":false,"next_link_unsure":false,"moved_ms":1798279031602,"apply_delay_ms":0,"diverged":"","include":[],"exclude":[],"accepted_gaps":[],"hand_made":[],"altered":[],"relaxed":[],"retired_columns":[],"warnings":[],"sequences":"null"}', '2026-12-26 09:57:11.643567+00');
INSERT INTO public.tailrace_schema VALUES
	(1, '{"Tables":[{"Schema":"public","Name":"log","Columns":[{"name":"level","type":{"kind":"Text","text_size":3},"nullable":true,"default":{"kind":"None"}},{"name":"code","type":{"kind":"Integer","width":32},"nullable":true,"default":{"kind":"None"}},{"name":"ratio","type":{"kind":"Float","float_precision":1},"nullable":true,"default":{"kind":"None"}},{"name":"detail","type":{"kind":"JSON","binary":true},"nullable":true,"default":{"kind":"None"}}],"PrimaryKey":null,"Indexes":null,"ForeignKeys":null,"CheckConstraints":null,"ExcludeConstraints":null,"RLSEnabled":false,"RLSForced":false,"Policies":null,"Comment":""},{"Schema":"public","Name":"users","Columns":[{"name":"email","type":{"kind":"Text","text_size":3},"default":{"kind":"None"}},{"name":"name","type":{"kind":"Text","text_size":3},"nullable":true,"default":{"kind":"None"}}],"PrimaryKey":null,"Indexes":[{"Name":"users_email","Columns":[{"Column":"email","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":false,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""}],"ForeignKeys":null,"CheckConstraints":null,"ExcludeConstraints":null,"RLSEnabled":false,"RLSForced":false,"Policies":null,"Comment":""}],"Views":null}');
INSERT INTO public.users VALUES
	('a@example.com', 'A'),
	('b@example.com', 'B');
ALTER TABLE ONLY public.tailrace_cursor
    ADD CONSTRAINT tailrace_cursor_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tailrace_schema
    ADD CONSTRAINT tailrace_schema_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX users_email ON public.users USING btree (email);
