-- The latest timing in series ?1 of the program ?4, with a ratio over anchor ?2. Runs count from ?3 on.
SELECT status, detail, identity, median_ns, low_ns, high_ns, ratio_to_anchor,
       cpu_ns, peak_bytes, allocations, allocated_bytes
FROM timing CROSS JOIN contest ON contest.id = timing.contest
WHERE series = ?1 AND identity = ?4 AND ratio_to_anchor IS NOT NULL
    AND contest.anchor = (SELECT id FROM revision WHERE commit_id = ?2) AND run >= ?3
ORDER BY timing.id DESC
LIMIT 1
