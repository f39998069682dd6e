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

SET default_table_access_method = heap;

--
-- Name: purses; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.purses (
    id integer NOT NULL,
    coins integer NOT NULL
);


ALTER TABLE public.purses OWNER TO postgres;

--
-- Name: t; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.t (
    id integer NOT NULL,
    name text,
    n integer
)
PARTITION BY RANGE (id);


ALTER TABLE public.t OWNER TO postgres;

--
-- Name: t_p1; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.t_p1 (
    id integer NOT NULL,
    name text,
    n integer
);


ALTER TABLE public.t_p1 OWNER TO postgres;

--
-- Name: t_p2; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.t_p2 (
    id integer NOT NULL,
    name text,
    n integer
);


ALTER TABLE public.t_p2 OWNER TO postgres;

--
-- Name: t_p1; Type: TABLE ATTACH; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.t ATTACH PARTITION public.t_p1 FOR VALUES FROM (0) TO (10);


--
-- Name: t_p2; Type: TABLE ATTACH; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.t ATTACH PARTITION public.t_p2 FOR VALUES FROM (10) TO (1000);


--
-- Name: purses purses_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.purses
    ADD CONSTRAINT purses_pkey PRIMARY KEY (id);


--
-- Name: t t_p_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.t
    ADD CONSTRAINT t_p_pkey PRIMARY KEY (id);


--
-- Name: t_p1 t_p1_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.t_p1
    ADD CONSTRAINT t_p1_pkey PRIMARY KEY (id);


--
-- Name: t_p2 t_p2_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.t_p2
    ADD CONSTRAINT t_p2_pkey PRIMARY KEY (id);


--
-- Name: t_p1_pkey; Type: INDEX ATTACH; Schema: public; Owner: postgres
--

ALTER INDEX public.t_p_pkey ATTACH PARTITION public.t_p1_pkey;


--
-- Name: t_p2_pkey; Type: INDEX ATTACH; Schema: public; Owner: postgres
--

ALTER INDEX public.t_p_pkey ATTACH PARTITION public.t_p2_pkey;


--
-- PostgreSQL database dump complete
--


