-- The store at version 1. A later version is a further row of the migrations in schema.c; this file stays as it is.
--
-- Tables are named in the singular and say each thing once. Views are named in the plural and are what people query.
-- Comments stand inside the statements, where SQLite keeps them for `.schema`. Nothing here may need a function of
-- perfhunt's own, or STRICT: the stock shell of an old distribution must be able to read it.

CREATE TABLE run ( -- One invocation of perfhunt.
    id          INTEGER PRIMARY KEY, -- rises with time
    token       TEXT NOT NULL UNIQUE DEFAULT (lower(hex(randomblob(16)))), -- names the run across stores
    command     TEXT,                -- 'matrix', 'compare', 'bisect', ...
    arguments   TEXT,                -- the command line, quoted for a shell
    version     TEXT,                -- of perfhunt
    seed        INTEGER NOT NULL,    -- as --seed takes it
    setup       TEXT,                -- in a repository, a digest of the suites and their kernel files
    started_at  INTEGER NOT NULL,    -- seconds since 1970
    ended_at    INTEGER,             -- seconds since 1970; NULL while it runs, or if it was killed
    exit_status INTEGER              -- 0 answered, 1 negative, 2 error, 3 inconclusive; NULL as for ended_at
);

CREATE TABLE host ( -- Where something was timed.
    id   INTEGER PRIMARY KEY, -- within this store
    name TEXT,                -- its name under `hosts:`; else the machine's name, or PERFHUNT_HOST
    cpu  TEXT,                -- the CPU's model
    UNIQUE (name, cpu)
);

CREATE TABLE kernel ( -- What was timed.
    id    INTEGER PRIMARY KEY, -- within this store
    name  TEXT,                -- with the parameters of its case: 'argmin/n=1000'
    suite TEXT,                -- as perfhunt.yaml names it
    UNIQUE (name, suite)
);

CREATE TABLE variant ( -- How it was built and started.
    id             INTEGER PRIMARY KEY, -- within this store
    cc             TEXT,                -- the compiler, as typed
    cc_version     TEXT,                -- as the compiler gives it
    flags          TEXT,                -- as typed; '' for none
    target         TEXT,                -- as typed; '' for none
    target_meaning TEXT,                -- the CPU, tuning and features that the compiler made of the target
    env            TEXT,                -- NAME=VALUE words; '' for none
    UNIQUE (cc, cc_version, flags, target, target_meaning, env)
);

CREATE TABLE series ( -- A point without its revision: timings of one series differ only by the code and the moment.
    id      INTEGER PRIMARY KEY,                 -- within this store
    kernel  INTEGER NOT NULL REFERENCES kernel,  -- what
    variant INTEGER NOT NULL REFERENCES variant, -- how
    host    INTEGER NOT NULL REFERENCES host,    -- where
    metric  TEXT NOT NULL, -- 'time', 'compile-time', 'memory', 'allocations', 'code-size', 'instructions', 'cycles'
    UNIQUE (kernel, variant, host, metric)
);

CREATE TABLE revision ( -- A commit that was timed.
    id           INTEGER PRIMARY KEY,  -- within this store; says nothing of the order of commits
    commit_id    TEXT NOT NULL UNIQUE, -- in full, hexadecimal
    subject      TEXT,                 -- the first line of its message
    committed_at INTEGER NOT NULL      -- seconds since 1970
);

CREATE TABLE contest ( -- Points timed in the same interleaved rounds. Only times of one contest can be compared safely.
    id          INTEGER PRIMARY KEY,             -- rises with time
    run         INTEGER NOT NULL REFERENCES run, -- that held it
    purpose     TEXT,                            -- 'matrix', 'compare', 'ends', 'probe', 'confirm', 'placement';
                                                 -- 'explain', 'cure'; 'twin' for figures copied from an identical program
    measured_at INTEGER NOT NULL,                -- when it ended, in seconds since 1970
    anchor      INTEGER REFERENCES revision,     -- whose builds its ratio_to_anchor are over; NULL for none
    node        TEXT                             -- the machine's own name; a Slurm host may be another each time
);
CREATE INDEX contest_by_run ON contest (run);

CREATE TABLE timing ( -- The outcome of one point in one contest. The times summarise its samples. For a metric that is
                      -- no time, the columns in nanoseconds hold its bytes or its count, here and in `sample`.
    id              INTEGER PRIMARY KEY,                 -- rises with time
    contest         INTEGER NOT NULL REFERENCES contest, -- in which it was timed
    series          INTEGER NOT NULL REFERENCES series,  -- its kernel, variant and host
    revision        INTEGER REFERENCES revision,         -- for the work tree, HEAD; NULL outside a repository
    branch          TEXT,             -- NULL where the revision was not named by a branch
    dirty           INTEGER NOT NULL, -- 1 if the kernel's inputs differed from the commit's, else 0
    identity        TEXT,             -- a digest, equal for points that run the same code on the same input
    status          TEXT,             -- 'ok', 'unsupported', 'build-failed', 'crashed', 'timed-out', 'wrong-result'
    detail          TEXT,             -- why, where the status is not 'ok'
    median_ns       REAL,             -- nanoseconds a call: the mean of the middle 60% of each layout's logarithms; NULL if not timed
    low_ns          REAL,             -- the lower end of its interval, in nanoseconds a call
    high_ns         REAL,             -- the upper end, in nanoseconds a call
    ratio_to_anchor REAL,             -- its time over that of the contest's anchor in the same series; NULL without one
    work            REAL,             -- done by a call, in work_unit; NULL if the kernel does not say
    work_unit       TEXT,             -- 'bytes', 'items' or 'flops'
    cpu_ns          REAL,             -- a process's user and system time, in nanoseconds; NULL unless it was timed whole
    peak_bytes      REAL,             -- the most memory that it held; NULL likewise
    allocations     REAL,             -- a call, as its harness printed them; NULL if it did not
    allocated_bytes REAL,             -- a call, likewise
    compiler_flags  TEXT              -- that the project's own build gave the compiler for most sources; NULL without a variant
);
CREATE INDEX timing_by_contest ON timing (contest);
CREATE INDEX timing_by_series ON timing (series, revision);
CREATE INDEX timing_by_revision ON timing (revision);

CREATE TABLE sample ( -- What one round measured for one point.
    timing   INTEGER NOT NULL REFERENCES timing, -- that summarises it
    position INTEGER NOT NULL, -- among the samples of that timing, from 0
    round    INTEGER NOT NULL, -- samples of one contest with the same number were interleaved
    layout   INTEGER,          -- which padding the program was linked with; NULL for none
    calls    INTEGER NOT NULL, -- how many were timed
    ns       REAL,             -- nanoseconds a call
    PRIMARY KEY (timing, position)
) WITHOUT ROWID;

CREATE TABLE comparison ( -- One timing against another of the same contest.
    id        INTEGER PRIMARY KEY,                -- rises with time
    baseline  INTEGER NOT NULL REFERENCES timing, -- A
    candidate INTEGER NOT NULL REFERENCES timing, -- B
    verdict   TEXT, -- 'slower', 'faster', 'same', 'inconclusive'; NULL for a search's probe
    ratio     REAL, -- B's time over A's
    low       REAL, -- the lower end of the ratio's interval
    high      REAL  -- the upper end; may be infinite
);
CREATE INDEX comparison_by_candidate ON comparison (candidate);

CREATE TABLE reading ( -- One step of a search, timed against its good end. Tells a later search where to look.
    id             INTEGER PRIMARY KEY,             -- rises with time
    run            INTEGER NOT NULL REFERENCES run, -- that took it
    search         TEXT NOT NULL, -- a digest of the two ends
    step           TEXT NOT NULL, -- a commit's id, or whatever else names a step within its search
    log_ratio      REAL,          -- the natural logarithm of the step's time over the good end's
    standard_error REAL           -- of log_ratio, in the same unit
);
CREATE INDEX reading_by_search ON reading (search, step);

CREATE TABLE bisect ( -- A search that came to its end.
    id      INTEGER PRIMARY KEY,             -- rises with time
    run     INTEGER NOT NULL REFERENCES run, -- that made it
    good    TEXT,                            -- the good end, as a point
    bad     TEXT,                            -- the bad end, as a point
    verdict TEXT,                            -- 'found', 'range', 'none', 'inconclusive'
    builds  INTEGER NOT NULL                 -- how many it needed
);

CREATE TABLE culprit ( -- One cause that a bisect found, with the kernel and variant that it hurts most.
    bisect INTEGER NOT NULL REFERENCES bisect, -- that found it
    rank   INTEGER NOT NULL,                   -- 1 for the largest
    kind   TEXT, -- 'commit', 'range', 'flags', 'cc'
    name   TEXT, -- the commit's id, the range's ids with spaces between, the flags, or the compiler
    suite  TEXT, -- of the kernel
    kernel TEXT, -- with the parameters of its case
    cc     TEXT, -- as typed
    flags  TEXT, -- as typed
    target TEXT, -- as typed
    ratio  REAL, -- the time with the culprit over the time without
    low    REAL, -- the lower end of the ratio's interval
    high   REAL, -- the upper end; may be infinite
    share  REAL, -- of the difference between the ends, 0 to 1
    PRIMARY KEY (bisect, rank)
);

CREATE TABLE explanation ( -- What `explain` found for one pair of points.
    id       INTEGER PRIMARY KEY,             -- rises with time
    run      INTEGER NOT NULL REFERENCES run, -- that made it
    a        TEXT,                            -- the baseline, as a point
    b        TEXT,                            -- the point that is explained
    kernel   TEXT,                            -- B's, with the parameters of its case
    ratio    REAL,                            -- B's time over A's
    document TEXT                             -- the object that `explain --json` prints
);

CREATE TABLE task ( -- A piece of a run on hosts that has not finished: a row of its grid, or a stretch of its range.
    name       TEXT PRIMARY KEY,                -- which piece
    state      TEXT NOT NULL,                   -- a digest of all that its result depends on
    run        INTEGER NOT NULL REFERENCES run, -- that claimed it last
    claimed_at INTEGER NOT NULL,                -- first, in seconds since 1970
    result     TEXT                             -- JSON, for the next run to show; NULL until it is done
);

CREATE VIEW timings AS SELECT -- A row for each point of each contest. Dates are ISO 8601, in UTC.
    revision.commit_id,
    strftime('%Y-%m-%dT%H:%M:%SZ', revision.committed_at, 'unixepoch') AS committed_at,
    timing.branch,
    timing.dirty,
    host.name AS host,
    host.cpu,
    kernel.suite,
    kernel.name AS kernel,
    variant.cc,
    variant.cc_version,
    variant.flags,
    variant.target,
    timing.status,
    CASE WHEN series.metric LIKE '%time' THEN timing.median_ns END AS median_ns,
    CASE WHEN series.metric LIKE '%time' THEN timing.low_ns END AS low_ns,
    CASE WHEN series.metric LIKE '%time' THEN timing.high_ns END AS high_ns,
    timing.ratio_to_anchor,
    contest.run AS run_id,
    strftime('%Y-%m-%dT%H:%M:%SZ', contest.measured_at, 'unixepoch') AS measured_at,
    series.metric,
    timing.median_ns AS value, -- in the metric's own unit: nanoseconds, bytes or a count
    variant.env,
    timing.detail,
    timing.work,
    timing.work_unit,
    timing.cpu_ns,
    timing.peak_bytes,
    timing.allocations,
    timing.allocated_bytes,
    timing.compiler_flags,
    revision.subject,
    (SELECT commit_id FROM revision AS anchor WHERE anchor.id = contest.anchor) AS anchor_commit_id,
    contest.node,
    variant.target_meaning,
    timing.identity,
    contest.purpose,
    timing.contest AS contest_id,
    timing.series AS series_id,
    timing.id AS timing_id
FROM timing
JOIN contest ON contest.id = timing.contest
JOIN series ON series.id = timing.series
JOIN kernel ON kernel.id = series.kernel
JOIN variant ON variant.id = series.variant
JOIN host ON host.id = series.host
LEFT JOIN revision ON revision.id = timing.revision;

CREATE VIEW samples AS SELECT -- A row for each round of each timing.
    timings.commit_id,
    timings.host,
    timings.suite,
    timings.kernel,
    timings.cc,
    timings.flags,
    timings.target,
    sample.round,
    sample.layout,
    sample.calls,
    timings.metric,
    sample.ns,
    timings.run_id,
    timings.contest_id,
    timings.timing_id
FROM sample
JOIN timings ON timings.timing_id = sample.timing;

CREATE VIEW comparisons AS SELECT -- A row for each comparison. Columns without a prefix describe the candidate.
    b.commit_id,
    b.dirty,
    b.host,
    b.cpu,
    b.suite,
    b.kernel,
    b.cc,
    b.flags,
    b.target,
    b.env,
    b.metric,
    b.median_ns,
    comparison.verdict,
    comparison.ratio,
    comparison.low,
    comparison.high,
    a.commit_id AS baseline_commit_id,
    a.dirty AS baseline_dirty,
    a.suite AS baseline_suite,
    a.kernel AS baseline_kernel,
    a.cc AS baseline_cc,
    a.flags AS baseline_flags,
    a.target AS baseline_target,
    a.env AS baseline_env,
    a.median_ns AS baseline_median_ns,
    b.purpose,
    b.run_id,
    b.measured_at,
    b.timing_id,
    a.timing_id AS baseline_timing_id
FROM comparison
JOIN timings AS a ON a.timing_id = comparison.baseline
JOIN timings AS b ON b.timing_id = comparison.candidate;

CREATE VIEW bisects AS SELECT -- A row for each culprit, and one with NULL in those columns for a bisect without any.
    bisect.id AS bisect_id,
    bisect.good,
    bisect.bad,
    bisect.verdict,
    bisect.builds,
    culprit.rank,
    culprit.kind,
    culprit.name AS culprit,
    revision.subject,
    culprit.suite,
    culprit.kernel,
    culprit.cc,
    culprit.flags,
    culprit.target,
    culprit.ratio,
    culprit.low,
    culprit.high,
    culprit.share,
    bisect.run AS run_id,
    strftime('%Y-%m-%dT%H:%M:%SZ', run.started_at, 'unixepoch') AS started_at
FROM bisect
JOIN run ON run.id = bisect.run
LEFT JOIN culprit ON culprit.bisect = bisect.id
LEFT JOIN revision ON revision.commit_id = culprit.name;

CREATE VIEW runs AS SELECT -- A row for each invocation of perfhunt.
    id AS run_id,
    command,
    arguments,
    version,
    seed,
    strftime('%Y-%m-%dT%H:%M:%SZ', started_at, 'unixepoch') AS started_at,
    strftime('%Y-%m-%dT%H:%M:%SZ', ended_at, 'unixepoch') AS ended_at,
    exit_status
FROM run;
