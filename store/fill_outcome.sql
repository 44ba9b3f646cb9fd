-- What a matrix stored for series ?1 at commit ?4. A ratio counts if it is over anchor ?2, and a run if it had
-- the set-up of run ?3.
SELECT status, detail, identity, median_ns, low_ns, high_ns,
       CASE WHEN contest.anchor = (SELECT id FROM revision WHERE commit_id = ?2) THEN ratio_to_anchor END AS ratio,
       cpu_ns, peak_bytes, allocations, allocated_bytes
FROM timing JOIN contest ON contest.id = timing.contest
WHERE series = ?1 AND revision = (SELECT id FROM revision WHERE commit_id = ?4) AND NOT dirty
    AND purpose IN ('matrix', 'twin')
    AND (SELECT setup FROM run WHERE run.id = contest.run) IS (SELECT setup FROM run WHERE run.id = ?3)
ORDER BY status != 'ok' OR ratio IS NOT NULL DESC, timing.id DESC
LIMIT 1
