-- A migration that no release has, to try the mechanism on: it rewrites a table, and it would fail
-- if it ran twice.

CREATE TABLE moved_points AS SELECT * FROM points;
DELETE FROM points;
ALTER TABLE points ADD COLUMN note TEXT;
INSERT INTO points SELECT *, 'moved' FROM moved_points;
DROP TABLE moved_points;
