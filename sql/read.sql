-- Reading results. Points are only ever read as a range of ids, which needs no index.

-- name: all_runs
SELECT id, repo, branch, sha, flags, time, last_time, points FROM runs ORDER BY time, id;

-- name: run_job
SELECT job, time FROM runs WHERE id = ?1;

-- name: case_json
SELECT json FROM cases WHERE id = ?1;

-- An aggregate of ours takes each row, which is far quicker than stepping from one to the next.
-- name: values_between
SELECT visit_points(id, case_id, value) FROM points WHERE id BETWEEN ?1 AND ?2;

-- name: points_between
SELECT id, case_id, value, delay, spelling, samples, values_text, time_text
FROM points WHERE id BETWEEN ?1 AND ?2;

-- name: parent_of
SELECT parent FROM commits WHERE sha = ?1;
