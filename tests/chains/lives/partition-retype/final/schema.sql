--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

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

--
-- Name: ev; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.ev (
    id integer NOT NULL,
    day date NOT NULL,
    v integer
)
PARTITION BY RANGE (day);


ALTER TABLE public.ev OWNER TO postgres;

SET default_table_access_method = heap;

--
-- Name: ev_a; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.ev_a (
    id integer NOT NULL,
    day date NOT NULL,
    v integer
);


ALTER TABLE public.ev_a OWNER TO postgres;

--
-- Name: ev_b; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.ev_b (
    id integer NOT NULL,
    day date NOT NULL,
    v integer
);


ALTER TABLE public.ev_b OWNER TO postgres;

--
-- Name: purses; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.purses (
    id integer NOT NULL,
    coins integer NOT NULL
);


ALTER TABLE public.purses OWNER TO postgres;

--
-- Name: ev_a; Type: TABLE ATTACH; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.ev ATTACH PARTITION public.ev_a FOR VALUES FROM ('2025-01-01') TO ('2025-02-01');


--
-- Name: ev_b; Type: TABLE ATTACH; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.ev ATTACH PARTITION public.ev_b FOR VALUES FROM ('2025-02-01') TO ('2025-03-01');


--
-- Name: ev ev_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.ev
    ADD CONSTRAINT ev_pkey PRIMARY KEY (id, day);


--
-- Name: ev_a ev_a_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.ev_a
    ADD CONSTRAINT ev_a_pkey PRIMARY KEY (id, day);


--
-- Name: ev_b ev_b_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.ev_b
    ADD CONSTRAINT ev_b_pkey PRIMARY KEY (id, day);


--
-- Name: purses purses_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.purses
    ADD CONSTRAINT purses_pkey PRIMARY KEY (id);


--
-- Name: ev_a_pkey; Type: INDEX ATTACH; Schema: public; Owner: postgres
--

ALTER INDEX public.ev_pkey ATTACH PARTITION public.ev_a_pkey;


--
-- Name: ev_b_pkey; Type: INDEX ATTACH; Schema: public; Owner: postgres
--

ALTER INDEX public.ev_pkey ATTACH PARTITION public.ev_b_pkey;


--
-- PostgreSQL database dump complete
--


