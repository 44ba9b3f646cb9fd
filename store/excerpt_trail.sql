-- Of the ends, only those that differ, unless there are few.
WITH step AS (
    SELECT comparison.id, purpose, verdict, ratio, low, high, b.status, b.series, b.revision, b.dirty,
        a.series AS baseline_series, a.revision AS baseline_revision, a.dirty AS baseline_dirty
    FROM contest
    CROSS JOIN timing AS b ON b.contest = contest.id
    CROSS JOIN comparison ON comparison.candidate = b.id
    CROSS JOIN timing AS a ON a.id = comparison.baseline
    WHERE contest.run = ?1 AND (?2 IS NULL OR b.series IN (SELECT value FROM json_each(?2))))
SELECT purpose, verdict, ratio, low, high, status, series, revision, dirty,
    baseline_series, baseline_revision, baseline_dirty
FROM step
WHERE purpose <> 'ends' OR verdict IN ('slower', 'faster') OR (SELECT count(*) FROM step WHERE purpose = 'ends') <= 8
ORDER BY id
