SET NAMES utf8mb4;
SET time_zone = '+00:00';
SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO';
CREATE TABLE samples (
  id INT AUTO_INCREMENT PRIMARY KEY,
  flag TINYINT(1), one BIT(1), small TINYINT, medium MEDIUMINT UNSIGNED, big BIGINT UNSIGNED,
  amount DECIMAL(30,10), f FLOAT, d DOUBLE, bits BIT(5), wide BIT(64), y YEAR,
  t TIME(6), day DATE, moment DATETIME(6), stamp TIMESTAMP(3) NULL,
  touched TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,
  c CHAR(5), v VARCHAR(40), old VARCHAR(20) CHARACTER SET latin1, body TEXT,
  e ENUM('2','1','b c'), s SET('a','b','c'), j JSON, fixed BINARY(4), bytes VARBINARY(20), lob BLOB,
  place POINT, u UUID, ip INET6, twice BIGINT AS (small * 2) VIRTUAL
) CHARACTER SET utf8mb4;
INSERT INTO samples (id, flag, one, small, medium, big, amount, f, d, bits, wide, y, t, day, moment, stamp,
  touched, c, v, old, body, e, s, j, fixed, bytes, lob, place, u, ip) VALUES
 (0, 1, 1, -128, 16777215, 18446744073709551615, -12345678901234567890.0123456789, 0.1, 0.30000000000000004,
  b'00101', 18446744073709551615, 2155, '-838:59:59', '1000-01-01', '9999-12-31 23:59:59.999999',
  '2038-01-19 03:14:07.999', '2020-01-01 00:00:00', 'ab', 'it''s \\ \r\n\0 é😀 ', 'plain', '\\. -- ; /* `x`',
  '1', 'a,c', '{"b": 1,  "a":"\\n"}', X'01', X'00ff5c27', '', POINT(1, 2),
  '123e4567-e89b-12d3-a456-426614174000', '2001:db8::'),
 (1, 0, 0, 0, 0, 0, 0, -3.4028234e38, 5e-324, 0, 0, 0, '00:00:00.5', '2024-02-29', '2024-01-02 03:04:05',
  '1970-01-01 00:00:01', '2020-01-01 00:00:00', '', '', '', '', 'b c', '', 'null', X'00000000', '', X'0d0a',
  POINT(-0.5, 1e10), '00000000-0000-0000-0000-000000000000', '::');
INSERT INTO samples (id, touched) VALUES (2, '2020-01-01 00:00:00');
CREATE TABLE keyless AS SELECT flag, one, small, medium, big, amount, f, d, bits, wide, y, t, day, moment, stamp,
  c, v, old, body, e, s, j, fixed, bytes, lob, place, u, ip FROM samples;
