SET NAMES utf8mb4, sql_mode = '', time_zone = '+00:00';
CREATE TABLE dates (id int PRIMARY KEY AUTO_INCREMENT, d date NOT NULL DEFAULT '0000-00-00',
  dt datetime(3) NOT NULL DEFAULT '0000-00-00 00:00:00', part date DEFAULT '2020-00-00',
  ts timestamp NOT NULL DEFAULT '0000-00-00 00:00:00', t time DEFAULT '-10:00:00',
  touched datetime(2) DEFAULT current_timestamp(2) ON UPDATE current_timestamp(2)) COMMENT 'it''s old';
CREATE TABLE labels (id int PRIMARY KEY, s set('x','Y') DEFAULT 'x,Y', v varchar(20) DEFAULT 'it''s \\ a',
  e enum('Red','green','it''s','é') NOT NULL DEFAULT 'Red' COMMENT 'the colour', KEY (e));
CREATE TABLE latin (id int PRIMARY KEY, v varchar(3000), c char(3) DEFAULT 'é', e enum('a','b'),
  flag char(0), KEY k (v)) DEFAULT CHARSET latin1;
CREATE TABLE docs (id int PRIMARY KEY, j json, k json NOT NULL DEFAULT '{}', t text, b blob DEFAULT 'ab',
  UNIQUE KEY whole (t), FULLTEXT KEY words (t), CONSTRAINT short CHECK (length(t) < 100));
CREATE TABLE numbers (id bigint unsigned PRIMARY KEY AUTO_INCREMENT, b bit(5) DEFAULT b'101',
  d decimal(65,35) DEFAULT 1.5, level tinyint(1) DEFAULT 5, next int DEFAULT (level + 1));
CREATE TABLE hosts (id uuid PRIMARY KEY DEFAULT uuid(), a inet6 DEFAULT '::1', b inet4, name varchar(9));
CREATE TABLE prices (id int PRIMARY KEY, `unit price` int, `day` int, `date` datetime,
  total int AS (`unit price` * 2) STORED, due date AS (cast(`date` AS date) + INTERVAL `day` DAY),
  CONSTRAINT dear CHECK (`unit price` <> 3));
CREATE TABLE lone (a int PRIMARY KEY, n int NOT NULL AUTO_INCREMENT, KEY by_n (n),
  label int, CONSTRAINT of_label FOREIGN KEY (label) REFERENCES labels (id) ON DELETE CASCADE);
INSERT INTO dates VALUES (1, '2020-01-01', '2020-01-01', NULL, '2020-01-01', NULL, '2020-01-01');
INSERT INTO labels (id, e) VALUES (1, 'red'), (2, 'no such label');
INSERT INTO latin (id, v, flag) VALUES (1, 'é', '');
INSERT INTO docs (id, j, t) VALUES (1, '[1.50]', 'café 😀');
INSERT INTO numbers (level) VALUES (1);
INSERT INTO hosts VALUES ('123e4567-e89b-12d3-a456-426614174000', '2001:db8::', '10.0.0.0', 'a');
INSERT INTO prices (id, `unit price`, `day`, `date`) VALUES (1, 7, 2, '2020-01-01 10:00:00');
INSERT INTO lone (a, label) VALUES (1, 1);
