SELECT bisect.id, run, good, bad, verdict, builds, started_at
FROM bisect
JOIN run ON run.id = bisect.run
WHERE ?2 IS NULL OR EXISTS (
    SELECT 1 FROM contest CROSS JOIN timing ON timing.contest = contest.id
    WHERE contest.run = bisect.run AND +series IN (SELECT value FROM json_each(?2)))
ORDER BY bisect.id DESC
