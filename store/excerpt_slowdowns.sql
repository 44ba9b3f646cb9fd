-- What the last ten runs of `compare` and `explain` found slower, unless a later verdict against the same baseline
-- says otherwise.
SELECT series, revision, dirty, baseline_series, baseline_revision, baseline_dirty, ratio, low, high, measured_at
FROM (
    SELECT max(comparison.id) AS id, verdict, ratio, low, high, measured_at, b.series, b.revision, b.dirty,
        a.series AS baseline_series, a.revision AS baseline_revision, a.dirty AS baseline_dirty
    FROM (SELECT id FROM run WHERE command IN ('compare', 'explain') ORDER BY id DESC LIMIT 10) AS recent
    CROSS JOIN contest ON contest.run = recent.id
    CROSS JOIN timing AS b ON b.contest = contest.id
    CROSS JOIN comparison ON comparison.candidate = b.id
    CROSS JOIN timing AS a ON a.id = comparison.baseline
    WHERE purpose IN ('compare', 'explain') AND verdict IN ('slower', 'faster', 'same')
        AND (?2 IS NULL OR b.series IN (SELECT value FROM json_each(?2)))
    GROUP BY a.series, b.series, a.revision)
WHERE verdict = 'slower'
ORDER BY id DESC
