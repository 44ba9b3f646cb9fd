-- A culprit does not name its series, so this takes the last of its run that fits.
SELECT kind, culprit.name, revision.id AS revision, culprit.kernel, ratio, low, high, share, (
    SELECT series_id FROM timings
    WHERE run_id = bisect.run AND (suite, kernel, cc, flags, target)
        IS (culprit.suite, culprit.kernel, culprit.cc, culprit.flags, culprit.target)
    ORDER BY timing_id DESC LIMIT 1) AS series
FROM culprit
JOIN bisect ON bisect.id = culprit.bisect
LEFT JOIN revision ON revision.commit_id = culprit.name
WHERE culprit.bisect = ?1
ORDER BY rank
