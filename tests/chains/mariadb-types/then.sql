SET NAMES utf8mb4;
SET time_zone = '+00:00';
UPDATE samples a, samples b SET a.flag = b.flag, a.one = b.one, a.small = b.small, a.medium = b.medium,
  a.big = b.big, a.amount = b.amount, a.f = b.f, a.d = b.d, a.bits = b.bits, a.wide = b.wide, a.y = b.y,
  a.t = b.t, a.day = b.day, a.moment = b.moment, a.stamp = b.stamp, a.c = b.c, a.v = b.v, a.old = b.old,
  a.body = b.body, a.e = b.e, a.s = b.s, a.j = b.j, a.fixed = b.fixed, a.bytes = b.bytes, a.lob = b.lob,
  a.place = b.place, a.u = b.u, a.ip = b.ip WHERE a.id = 2 AND b.id = 0;
UPDATE samples a, samples b SET a.flag = b.flag, a.one = b.one, a.small = b.small, a.medium = b.medium,
  a.big = b.big, a.amount = b.amount, a.f = b.f, a.d = b.d, a.bits = b.bits, a.wide = b.wide, a.y = b.y,
  a.t = b.t, a.day = b.day, a.moment = b.moment, a.stamp = b.stamp, a.c = b.c, a.v = b.v, a.old = b.old,
  a.body = b.body, a.e = b.e, a.s = b.s, a.j = b.j, a.fixed = b.fixed, a.bytes = b.bytes, a.lob = b.lob,
  a.place = b.place, a.u = b.u, a.ip = b.ip WHERE a.id = 0 AND b.id = 1;
UPDATE samples SET v = 'only this', touched = touched WHERE id = 1;
INSERT INTO samples (flag, one, small, medium, big, amount, f, d, bits, wide, y, t, day, moment, stamp,
  c, v, old, body, e, s, j, fixed, bytes, lob, place, u, ip) SELECT * FROM keyless;
DELETE FROM samples WHERE id < 3;
INSERT INTO keyless SELECT * FROM keyless;
UPDATE keyless SET small = 7 WHERE small < 0 LIMIT 1;
DELETE FROM keyless WHERE small = 0;
