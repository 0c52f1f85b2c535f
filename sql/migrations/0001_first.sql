-- A record is stored as its run, its case and a point. docs/architecture.md gives the reasons.

PRAGMA application_id = 1650745970; -- "bdbr"

-- The job fields of a record, as written. The other columns are read from `job`.
CREATE TABLE runs (
    id        INTEGER PRIMARY KEY,
    hash      INTEGER NOT NULL,
    repo      TEXT NOT NULL,
    branch    TEXT NOT NULL,
    sha       TEXT NOT NULL,
    flags     INTEGER NOT NULL, -- 1 local, 2 dirty, 4 pull request, 8 made-up sha, 16 ab or bisect
    time      INTEGER NOT NULL, -- of the first point stored, in seconds
    last_time INTEGER NOT NULL,
    points    INTEGER NOT NULL,
    job       TEXT NOT NULL
);
CREATE INDEX runs_hash ON runs (hash);
-- All that a query needs of every run, so that listing them neither sorts nor reads their jobs.
CREATE INDEX runs_in_order ON runs (time, id, repo, branch, sha, flags, last_time, points);

-- Benchmark, model, inputs, metric and unknown keys, as written.
CREATE TABLE cases (
    id   INTEGER PRIMARY KEY,
    hash INTEGER NOT NULL,
    json TEXT NOT NULL
);
CREATE INDEX cases_hash ON cases (hash);

CREATE TABLE points (
    id          INTEGER PRIMARY KEY, -- the run's id times 2^32, plus the position in the run
    case_id     INTEGER NOT NULL REFERENCES cases,
    value       REAL,             -- the median; NULL if no sample is finite
    delay       INTEGER,          -- seconds after runs.time; NULL if the record has no timestamp
    spelling    INTEGER NOT NULL, -- 0: whole numbers as 12.0, 1: as 12, 2: see values_text
    samples     BLOB,             -- little-endian doubles; NULL if `value` is the only one
    values_text TEXT,             -- benchmark_values as written, where doubles cannot say it
    time_text   TEXT              -- the timestamp as written, unless it is plain seconds
);

-- The case and the median of consecutive points again, packed, since that is all that a comparison
-- reads and one row for many points is far quicker to read than a row for each.
CREATE TABLE summaries (
    first  INTEGER PRIMARY KEY, -- a point's id
    packed BLOB NOT NULL        -- for each point a uint32 and a double, little-endian
);

-- First parents, as git showed them or as records said.
CREATE TABLE commits (
    sha    TEXT PRIMARY KEY,
    parent TEXT NOT NULL
) WITHOUT ROWID;

-- Files whose records were stamped, so that they are known when they come again.
CREATE TABLE inputs (
    id        INTEGER PRIMARY KEY,
    head      INTEGER NOT NULL, -- hash of the first record
    records   INTEGER NOT NULL,
    chain     INTEGER NOT NULL, -- hash of all the records
    place     INTEGER NOT NULL, -- hash of the path; 0 for a pipe
    modified  INTEGER NOT NULL,
    overrides INTEGER NOT NULL, -- hash of the context that the user gave
    tree      INTEGER NOT NULL, -- hash of the checkout's state, or of the CI run and attempt
    job_id    INTEGER NOT NULL, -- 0 if not known
    marks     BLOB              -- if records were skipped, a hash of each of the others
);
CREATE INDEX inputs_head ON inputs (head);
CREATE INDEX inputs_flawed ON inputs (place) WHERE marks IS NOT NULL;

CREATE TABLE input_spans (
    id    INTEGER PRIMARY KEY,
    input INTEGER NOT NULL REFERENCES inputs,
    first INTEGER NOT NULL, -- a point's id
    count INTEGER NOT NULL
);
CREATE INDEX input_spans_input ON input_spans (input);

-- The outbox. A parcel's contents are fixed before it is first sent, so a retry is the same object.
CREATE TABLE parcels (
    id      INTEGER PRIMARY KEY,
    address TEXT NOT NULL,
    folder  TEXT NOT NULL,
    name    TEXT NOT NULL, -- the file's own name; '' for pending results
    key     TEXT,          -- where it was last sent
    state   INTEGER NOT NULL -- 0 not sent, 1 may have arrived at `key`, 2 there
);
CREATE INDEX parcels_key ON parcels (address, key);

CREATE TABLE parcel_spans (
    id     INTEGER PRIMARY KEY,
    parcel INTEGER NOT NULL REFERENCES parcels,
    first  INTEGER NOT NULL,
    count  INTEGER NOT NULL
);
CREATE INDEX parcel_spans_parcel ON parcel_spans (parcel);
CREATE INDEX parcel_spans_first ON parcel_spans (first);

-- What was read from each address, so that a pull fetches only what is new.
CREATE TABLE pulled (
    address TEXT NOT NULL,
    key     TEXT NOT NULL,
    version TEXT NOT NULL, -- changes with the contents
    PRIMARY KEY (address, key)
) WITHOUT ROWID;
