SET NAMES utf8mb4, sql_mode = '', time_zone = '+00:00';
ALTER TABLE labels ADD COLUMN n int NOT NULL DEFAULT 4 AFTER id, ADD COLUMN m int FIRST,
  MODIFY e enum('Red','green','it''s','é','blue') NOT NULL DEFAULT 'Red' COMMENT 'a colour';
ALTER TABLE docs MODIFY j json NOT NULL, ADD COLUMN more json AFTER j;
ALTER TABLE numbers MODIFY b bit(5) DEFAULT b'101' AFTER level;
INSERT INTO labels (id, e) VALUES (3, 'BLUE'), (4, 'none'), (5, 'green');
UPDATE labels SET e = 'none' WHERE id = 1;
UPDATE hosts SET a = '::ffff:1.2.3.4', b = '1.2.3.0';
INSERT INTO hosts VALUES ('00000000-0000-4000-8000-000000000100', NULL, NULL, 'b');
UPDATE numbers SET d = 0.12345678901234567890123456789012345;
UPDATE prices SET `unit price` = 8;
