-- A twin has no samples of its own: they are those of the identical program whose figures it copies.
SELECT ns
FROM sample
WHERE ns > 0 AND timing = (
    SELECT CASE WHEN purpose <> 'twin' THEN twin.id ELSE (
        SELECT timed.id FROM timing AS timed
        WHERE timed.series = twin.series AND timed.identity = twin.identity AND timed.median_ns = twin.median_ns
            AND EXISTS (SELECT 1 FROM sample WHERE sample.timing = timed.id)
        ORDER BY timed.revision DESC LIMIT 1) END
    FROM timing AS twin JOIN contest ON contest.id = twin.contest
    WHERE twin.id = ?1)
ORDER BY ns
