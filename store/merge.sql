-- Adds the attached store `other` to `main`. Each table to_X maps the other's ids of X, `old`, to this store's, `new`.
-- Only `task` is left behind: it is about work in progress, and holds no measurement of its own.

-- What is named is matched by its name.

INSERT INTO main.run (token, command, arguments, version, seed, setup, started_at, ended_at, exit_status)
SELECT token, command, arguments, version, seed, setup, started_at, ended_at, exit_status
FROM other.run WHERE token NOT IN (SELECT token FROM main.run) ORDER BY id;

UPDATE main.run SET (ended_at, exit_status) = (SELECT o.ended_at, o.exit_status FROM other.run o WHERE o.token = run.token)
WHERE ended_at IS NULL AND token IN (SELECT token FROM other.run);

CREATE TEMP TABLE to_run (old INTEGER PRIMARY KEY, new INTEGER NOT NULL);
INSERT INTO to_run SELECT o.id, m.id FROM other.run o JOIN main.run m USING (token);

INSERT INTO main.host (name, cpu) SELECT name, cpu FROM other.host EXCEPT SELECT name, cpu FROM main.host;

CREATE TEMP TABLE to_host (old INTEGER PRIMARY KEY, new INTEGER NOT NULL);
INSERT INTO to_host SELECT o.id, m.id FROM other.host o JOIN main.host m ON m.name IS o.name AND m.cpu IS o.cpu;

INSERT INTO main.kernel (name, suite) SELECT name, suite FROM other.kernel EXCEPT SELECT name, suite FROM main.kernel;

CREATE TEMP TABLE to_kernel (old INTEGER PRIMARY KEY, new INTEGER NOT NULL);
INSERT INTO to_kernel SELECT o.id, m.id FROM other.kernel o JOIN main.kernel m ON m.name IS o.name AND m.suite IS o.suite;

INSERT INTO main.variant (cc, cc_version, flags, target, target_meaning, env)
SELECT cc, cc_version, flags, target, target_meaning, env FROM other.variant
EXCEPT SELECT cc, cc_version, flags, target, target_meaning, env FROM main.variant;

CREATE TEMP TABLE to_variant (old INTEGER PRIMARY KEY, new INTEGER NOT NULL);
INSERT INTO to_variant SELECT o.id, m.id FROM other.variant o JOIN main.variant m
ON m.cc IS o.cc AND m.cc_version IS o.cc_version AND m.flags IS o.flags AND m.target IS o.target
AND m.target_meaning IS o.target_meaning AND m.env IS o.env;

CREATE TEMP TABLE mapped_series AS
SELECT o.id AS old, k.new AS kernel, v.new AS variant, h.new AS host, o.metric
FROM other.series o JOIN to_kernel k ON k.old = o.kernel JOIN to_variant v ON v.old = o.variant
JOIN to_host h ON h.old = o.host;

INSERT INTO main.series (kernel, variant, host, metric)
SELECT kernel, variant, host, metric FROM mapped_series EXCEPT SELECT kernel, variant, host, metric FROM main.series;

CREATE TEMP TABLE to_series (old INTEGER PRIMARY KEY, new INTEGER NOT NULL);
INSERT INTO to_series SELECT old, id FROM mapped_series JOIN main.series USING (kernel, variant, host, metric);

INSERT INTO main.revision (commit_id, subject, committed_at)
SELECT commit_id, subject, committed_at FROM other.revision
WHERE commit_id NOT IN (SELECT commit_id FROM main.revision) ORDER BY id;

CREATE TEMP TABLE to_revision (old INTEGER PRIMARY KEY, new INTEGER NOT NULL);
INSERT INTO to_revision SELECT o.id, m.id FROM other.revision o JOIN main.revision m USING (commit_id);

-- A run only ever appends, and a merge keeps the order. So if this store has N of a run's contests, they are its first
-- N, and the rest are new. The same holds for its readings, bisects and explanations.

CREATE TEMP TABLE had (kind TEXT, run INTEGER, count INTEGER, PRIMARY KEY (kind, run));
INSERT INTO had SELECT 'contest', run, count(*) FROM main.contest GROUP BY run;
INSERT INTO had SELECT 'reading', run, count(*) FROM main.reading GROUP BY run;
INSERT INTO had SELECT 'bisect', run, count(*) FROM main.bisect GROUP BY run;
INSERT INTO had SELECT 'explanation', run, count(*) FROM main.explanation GROUP BY run;

CREATE TEMP TABLE fresh AS
SELECT o.kind, o.id AS old, r.new AS run FROM (
    SELECT kind, id, run, row_number() OVER (PARTITION BY kind, run ORDER BY id) AS place FROM (
        SELECT 'contest' AS kind, id, run FROM other.contest
        UNION ALL SELECT 'reading', id, run FROM other.reading
        UNION ALL SELECT 'bisect', id, run FROM other.bisect
        UNION ALL SELECT 'explanation', id, run FROM other.explanation)) o
JOIN to_run r ON r.old = o.run LEFT JOIN had ON had.kind = o.kind AND had.run = r.new
WHERE o.place > coalesce(had.count, 0);

CREATE TEMP TABLE to_contest (old INTEGER PRIMARY KEY, new INTEGER NOT NULL, run INTEGER);
INSERT INTO to_contest
SELECT old, (SELECT coalesce(max(id), 0) FROM main.contest) + row_number() OVER (ORDER BY old), run
FROM fresh WHERE kind = 'contest';

INSERT INTO main.contest (id, run, purpose, measured_at, anchor, node)
SELECT c.new, c.run, purpose, measured_at, a.new, node
FROM to_contest c JOIN other.contest o ON o.id = c.old LEFT JOIN to_revision a ON a.old = o.anchor;

CREATE TEMP TABLE to_timing (old INTEGER PRIMARY KEY, new INTEGER NOT NULL);
INSERT INTO to_timing
SELECT id, (SELECT coalesce(max(id), 0) FROM main.timing) + row_number() OVER (ORDER BY id)
FROM other.timing WHERE contest IN (SELECT old FROM to_contest);

INSERT INTO main.timing (id, contest, series, revision, branch, dirty, identity, status, detail, median_ns, low_ns,
                         high_ns, ratio_to_anchor, work, work_unit, cpu_ns, peak_bytes, allocations, allocated_bytes,
                         compiler_flags)
SELECT t.new, c.new, s.new, r.new, branch, dirty, identity, status, detail, median_ns, low_ns,
       high_ns, ratio_to_anchor, work, work_unit, cpu_ns, peak_bytes, allocations, allocated_bytes, compiler_flags
FROM to_timing t JOIN other.timing o ON o.id = t.old JOIN to_contest c ON c.old = o.contest
JOIN to_series s ON s.old = o.series LEFT JOIN to_revision r ON r.old = o.revision;

INSERT INTO main.sample (timing, position, round, layout, calls, ns)
SELECT t.new, position, round, layout, calls, ns FROM to_timing t JOIN other.sample o ON o.timing = t.old;

INSERT INTO main.comparison (baseline, candidate, verdict, ratio, low, high)
SELECT a.new, b.new, verdict, ratio, low, high
FROM other.comparison o JOIN to_timing a ON a.old = o.baseline JOIN to_timing b ON b.old = o.candidate ORDER BY o.id;

INSERT INTO main.reading (run, search, step, log_ratio, standard_error)
SELECT f.run, search, step, log_ratio, standard_error
FROM fresh f JOIN other.reading o ON o.id = f.old WHERE f.kind = 'reading' ORDER BY o.id;

CREATE TEMP TABLE to_bisect (old INTEGER PRIMARY KEY, new INTEGER NOT NULL, run INTEGER);
INSERT INTO to_bisect
SELECT old, (SELECT coalesce(max(id), 0) FROM main.bisect) + row_number() OVER (ORDER BY old), run
FROM fresh WHERE kind = 'bisect';

INSERT INTO main.bisect (id, run, good, bad, verdict, builds)
SELECT b.new, b.run, good, bad, verdict, builds FROM to_bisect b JOIN other.bisect o ON o.id = b.old;

INSERT INTO main.culprit (bisect, rank, kind, name, suite, kernel, cc, flags, target, ratio, low, high, share)
SELECT b.new, rank, kind, name, suite, kernel, cc, flags, target, ratio, low, high, share
FROM to_bisect b JOIN other.culprit o ON o.bisect = b.old;

INSERT INTO main.explanation (run, a, b, kernel, ratio, document)
SELECT f.run, a, b, kernel, ratio, document
FROM fresh f JOIN other.explanation o ON o.id = f.old WHERE f.kind = 'explanation' ORDER BY o.id;
