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
CREATE TABLE public.products (
    sku text NOT NULL,
    title text NOT NULL,
    price numeric(12,2) NOT NULL,
    weight double precision,
    attrs jsonb,
    photo bytea,
    CONSTRAINT products_price_check CHECK ((price >= (0)::numeric))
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
INSERT INTO public.products VALUES
	('SKU-2', 'Item 2', 76.83, 3.0943093518985814, '{"size": 2, "tags": ["a", 2]}', '\xc81e728d9d4c2f636f067f89cc14862c'),
	('SKU-3', 'Item 3', 217.18, 0.6427148544610011, '{"size": 3, "tags": ["a", 3]}', '\xeccbc87e4b5ce2fe28308fd9f2a7baf3'),
	('SKU-4', 'Item 4', 91.90, 1.2126356288900346, '{"size": 0, "tags": ["a", 4]}', '\xa87ff679a2f3e71d9181a67b7542122c'),
	('SKU-5', 'Item 5', 246.57, 0.3755914381843841, '{"size": 1, "tags": ["a", 5]}', '\xe4da3b7fbbce2345d7772b0674a318d5'),
	('SKU-6', 'Item 6', 226.28, 0.7683060234554817, '{"size": 2, "tags": ["a", 6]}', '\x1679091c5a880faf6fb5e6087eb1b2dc'),
	('SKU-7', 'Item 7', 198.90, 1.7021664261371465, '{"size": 3, "tags": ["a", 7]}', '\x8f14e45fceea167a5a36dedd4bea2543'),
	('SKU-8', 'Item 8', 102.93, 6.907044198900181, '{"size": 0, "tags": ["a", 8]}', '\xc9f0f895fb98ab9159f51fd0297e236d'),
	('SKU-9', 'Item 9', 226.37, 4.797954329591291, '{"size": 1, "tags": ["a", 9]}', '\x45c48cce2e2d7fbdea1afc51c7c6ad26'),
	('SKU-20', 'Item 20', 221.89, 6.56031800293136, '{"size": 0, "tags": ["a", 20]}', '\x98f13708210194c475687be6106a3b84'),
	('SKU-21', 'Item 21', 294.66, 4.205765343970221, '{"size": 1, "tags": ["a", 21]}', '\x3c59dc048e8850243be8079a5c74d079'),
	('SKU-22', 'Item 22', 251.85, 8.468092177036073, '{"size": 2, "tags": ["a", 22]}', '\xb6d767d2f8ed5d21a44b0e5886680cb9'),
	('SKU-23', 'Item 23', 415.19, 1.9488731385564244, '{"size": 3, "tags": ["a", 23]}', '\x37693cfc748049e45d87b8c7d8b9aacd'),
	('SKU-24', 'Item 24', 209.18, 6.271273650518685, '{"size": 0, "tags": ["a", 24]}', '\x1ff1de774005f8da13f42943881c655f'),
	('SKU-25', 'Item 25', 270.55, 3.768632219643348, '{"size": 1, "tags": ["a", 25]}', '\x8e296a067a37563370ded05f5a3bf3ec'),
	('SKU-1', 'Item 1', 98.64, 1.8947897455828937, '{"sale": true, "size": 1, "tags": ["a", 1]}', '\xc4ca4238a0b923820dcc509a6f75849b'),
	('SKU-10', 'Item 10', 418.69, 4.014150025234539, '{"sale": true, "size": 2, "tags": ["a", 10]}', '\xd3d9446802a44259755d38e6d163e820'),
	('SKU-11', 'Item 11', 161.83, 7.4701603267022545, '{"sale": true, "size": 3, "tags": ["a", 11]}', '\x6512bd43d9caa6e02c990b0a82652dca'),
	('SKU-12', 'Item 12', 226.02, 0.9279987760558024, '{"sale": true, "size": 0, "tags": ["a", 12]}', '\xc20ad4d76fe97759aa27a0c99bff6710'),
	('SKU-13', 'Item 13', 36.86, 5.392114972038512, '{"sale": true, "size": 1, "tags": ["a", 13]}', '\xc51ce410c124a10e0db5e4b97fc2af39'),
	('SKU-14', 'Item 14', 270.40, 3.768324375875425, '{"sale": true, "size": 2, "tags": ["a", 14]}', '\xaab3238922bcc25a6f606eb525ffdc56'),
	('SKU-15', 'Item 15', 39.82, 5.957285108822462, '{"sale": true, "size": 3, "tags": ["a", 15]}', '\x9bf31c7ff062936a96d3c8bd1f8f2ff3'),
	('SKU-16', 'Item 16', 226.10, 8.262814260769238, '{"sale": true, "size": 0, "tags": ["a", 16]}', '\xc74d97b01eae257e44aa9d5bade97baf'),
	('SKU-17', 'Item 17', 237.14, 0.7176947601103734, '{"sale": true, "size": 1, "tags": ["a", 17]}', '\x70efdf2ec9b086079795c442636b55fb'),
	('SKU-18', 'Item 18', 384.14, 4.04721523320654, '{"sale": true, "size": 2, "tags": ["a", 18]}', '\x6f4922f45568161a8cdf4ad2299f6d23'),
	('SKU-19', 'Item 19', 109.65, 4.241246352328511, '{"sale": true, "size": 3, "tags": ["a", 19]}', '\x1f0e3dad99908345f7439f8ffabdffc4');
INSERT INTO public.tailrace_cursor VALUES
	(1, 1, 2, false, 'f0bea6309aad800c', '0/3446BE8', '{"origin":"2026-12-25T11:26:18.947037512Z","source_engine":"postgres","system":"7723201083750193656","signed":true,"verified":true,"link_id":"f0bea6309aad800c","link_key":"manifests/incr-1798197983208-f0bea630.json","link_created_ns":1798197983208419498,"link_is_full":false,"link_unfinished":false,"link_chunks":1,"bookmark_chunk":1,"bookmark_record":0,"bookmark_digest":"cfeda77d710f92f287a6eadaca828640464385cfeac08ab0244b58bdbebb1b14","schema_created_ns":1798197983208419498,"schema_digest":"639a9adad2920239fff64b83ba75a6393a09fae9b4e4ae9722aa8f71d4038e28","tightening":false,"end_engine":"postgres","end_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/3446BE8\",\"systemid\":\"7723201083750193656\",\"timeline\":1}","commit_engine":"postgres","commit_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/3446BE8\",\"systemid\":\"7723201083750193656\",\"timeline\":1}","floor_engine":"postgres","floor_token":"{\"slot\":\"sluice_slot\",\"lsn\":\"0/3446BE8\",\"systemid\":\"7723201083750193656\",\"timeline\":1}","floor_inclusive":true,"next_link_unsure":false,"moved_ms":1798279181171,"apply_delay_ms":0,"diverged":"","include":["products"],"exclude":[],"accepted_gaps":[],"hand_made":[],"altered":[],"relaxed":[],"retired_columns":[],"warnings":[],"sequences":"null"}', '2026-12-26 09:59:41.17387+00');
INSERT INTO public.tailrace_schema VALUES
	(1, '{"Tables":[{"Schema":"public","Name":"customers","Columns":[{"name":"id","type":{"kind":"Integer","width":64,"auto_increment":true},"default":{"kind":"None"}},{"name":"email","type":{"kind":"Text","text_size":3},"default":{"kind":"None"}},{"name":"name","type":{"kind":"Varchar","length":80},"nullable":true,"default":{"kind":"None"}},{"name":"vip","type":{"kind":"Boolean"},"default":{"kind":"Literal","value":"false"}},{"name":"joined","type":{"kind":"Date"},"nullable":true,"default":{"kind":"None"}},{"name":"created_at","type":{"kind":"Timestamp","with_time_zone":true,"temporal_precision_unspecified":true},"default":{"kind":"Literal","value":"2026-01-01 00:00:00+00"}}],"PrimaryKey":{"Name":"customers_pkey","Columns":[{"Column":"id","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":false,"ConstraintNamed":true,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""},"Indexes":[{"Name":"customers_email_key","Columns":[{"Column":"email","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":true,"ConstraintNamed":true,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""}],"ForeignKeys":null,"CheckConstraints":null,"ExcludeConstraints":null,"RLSEnabled":false,"RLSForced":false,"Policies":null,"Comment":""},{"Schema":"public","Name":"order_lines","Columns":[{"name":"order_id","type":{"kind":"Integer","width":64},"default":{"kind":"None"}},{"name":"line","type":{"kind":"Integer","width":16},"default":{"kind":"None"}},{"name":"sku","type":{"kind":"Text","text_size":3},"default":{"kind":"None"}},{"name":"quantity","type":{"kind":"Integer","width":32},"default":{"kind":"None"}}],"PrimaryKey":{"Name":"order_lines_pkey","Columns":[{"Column":"order_id","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""},{"Column":"line","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":false,"ConstraintNamed":true,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""},"Indexes":null,"ForeignKeys":[{"Name":"order_lines_order_id_fkey","Columns":["order_id"],"ReferencedSchema":"public","ReferencedTable":"orders","ReferencedColumns":["id"],"OnDelete":2,"OnUpdate":0,"Match":0,"Deferrable":false,"InitiallyDeferred":false},{"Name":"order_lines_sku_fkey","Columns":["sku"],"ReferencedSchema":"public","ReferencedTable":"products","ReferencedColumns":["sku"],"OnDelete":0,"OnUpdate":0,"Match":0,"Deferrable":false,"InitiallyDeferred":false}],"CheckConstraints":null,"ExcludeConstraints":null,"RLSEnabled":false,"RLSForced":false,"Policies":null,"Comment":""},{"Schema":"public","Name":"orders","Columns":[{"name":"id","type":{"kind":"Integer","width":64,"auto_increment":true},"default":{"kind":"None"}},{"name":"customer_id","type":{"kind":"Integer","width":64},"default":{"kind":"None"}},{"name":"state","type":{"kind":"Text","text_size":3},"default":{"kind":"Literal","value":"new"}},{"name":"placed_at","type":{"kind":"DateTime","temporal_precision_unspecified":true},"nullable":true,"default":{"kind":"None"}}],"PrimaryKey":{"Name":"orders_pkey","Columns":[{"Column":"id","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":false,"ConstraintNamed":true,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""},"Indexes":[{"Name":"orders_by_customer","Columns":[{"Column":"customer_id","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":false,"ConstraintBacked":false,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""}],"ForeignKeys":[{"Name":"orders_customer_id_fkey","Columns":["customer_id"],"ReferencedSchema":"public","ReferencedTable":"customers","ReferencedColumns":["id"],"OnDelete":0,"OnUpdate":0,"Match":0,"Deferrable":false,"InitiallyDeferred":false}],"CheckConstraints":null,"ExcludeConstraints":null,"RLSEnabled":false,"RLSForced":false,"Policies":null,"Comment":""},{"Schema":"public","Name":"products","Columns":[{"name":"sku","type":{"kind":"Text","text_size":3},"default":{"kind":"None"}},{"name":"title","type":{"kind":"Text","text_size":3},"default":{"kind":"None"}},{"name":"price","type":{"kind":"Decimal","precision":12,"scale":2},"default":{"kind":"None"}},{"name":"weight","type":{"kind":"Float","float_precision":1},"nullable":true,"default":{"kind":"None"}},{"name":"attrs","type":{"kind":"JSON","binary":true},"nullable":true,"default":{"kind":"None"}},{"name":"photo","type":{"kind":"Blob","blob_size":3},"nullable":true,"default":{"kind":"None"}}],"PrimaryKey":{"Name":"products_pkey","Columns":[{"Column":"sku","Expression":"","ExpressionDialect":"","Desc":false,"NullsFirst":null,"Length":0,"OperatorClass":""}],"Unique":true,"ConstraintBacked":false,"ConstraintNamed":true,"ConstraintDeferrable":false,"ConstraintInitiallyDeferred":false,"ConstraintNullsNotDistinct":false,"ConstraintWithoutOverlaps":false,"Kind":1,"Method":"","IncludeColumns":null,"Predicate":"","PredicateDialect":""},"Indexes":null,"ForeignKeys":null,"CheckConstraints":[{"Name":"products_price_check","Expr":"(price \u003e= (0)::numeric)","ExprDialect":"postgres"}],"ExcludeConstraints":null,"RLSEnabled":false,"RLSForced":false,"Policies":null,"Comment":""}],"Views":null}');
ALTER TABLE ONLY public.products
    ADD CONSTRAINT products_pkey PRIMARY KEY (sku);
ALTER TABLE ONLY public.tailrace_cursor
    ADD CONSTRAINT tailrace_cursor_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tailrace_schema
    ADD CONSTRAINT tailrace_schema_pkey PRIMARY KEY (id);
