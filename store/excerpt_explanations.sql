-- The latest for each pair of points and kernel.
SELECT run, a, b, kernel, ratio, document, started_at
FROM explanation
JOIN run ON run.id = explanation.run
WHERE explanation.id IN (SELECT max(id) FROM explanation GROUP BY a, b, kernel) AND (?2 IS NULL OR EXISTS (
    SELECT 1 FROM contest CROSS JOIN timings ON timings.contest_id = contest.id
    WHERE contest.run = explanation.run AND timings.kernel = explanation.kernel
        AND +series_id IN (SELECT value FROM json_each(?2))))
ORDER BY explanation.id DESC
