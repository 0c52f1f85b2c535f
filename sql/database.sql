-- Opening, transactions and upkeep.

-- name: describe
SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
FROM pragma_application_id, pragma_user_version;

-- name: configure
PRAGMA synchronous = FULL;
PRAGMA journal_size_limit = 8388608;

-- name: use_wal
PRAGMA journal_mode = WAL;

-- A pragma takes no bound value, so the number and a semicolon are appended.
-- name: set_version
PRAGMA user_version =

-- name: begin_read
BEGIN;

-- Locks at once, so that parallel jobs queue here and do not fail half way.
-- name: begin_write
BEGIN IMMEDIATE;

-- name: commit
COMMIT;

-- name: find_faults
SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check <> 'ok'
UNION ALL
SELECT 'row ' || rowid || ' of ' || "table" || ' refers to a missing row of ' || parent
FROM pragma_foreign_key_check
UNION ALL
SELECT 'run ' || id || ' should have ' || points || ' points'
FROM runs
WHERE points <> (SELECT count(*) FROM points p
                 WHERE p.id BETWEEN runs.id << 32 AND (runs.id << 32) + 4294967295)
UNION ALL
SELECT 'some points belong to no run'
WHERE (SELECT count(*) FROM points) > (SELECT coalesce(sum(points), 0) FROM runs)
LIMIT 20;

-- name: count_all
SELECT (SELECT count(*) FROM runs), (SELECT count(*) FROM points),
       (SELECT count(*) FROM parcels WHERE state <> 2);

-- name: all_parts
SELECT 'run', id, hash, job FROM runs UNION ALL SELECT 'case', id, hash, json FROM cases;
