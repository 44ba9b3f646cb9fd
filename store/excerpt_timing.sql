SELECT revision, dirty, run, contest, status, substr(detail, 1, 200) AS detail,
    median_ns AS value, low_ns AS low, high_ns AS high
FROM timing JOIN contest ON contest.id = timing.contest
WHERE timing.id = ?1
