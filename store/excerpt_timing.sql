SELECT revision, dirty, contest, status, substr(detail, 1, 200) AS detail,
    median_ns AS value, low_ns AS low, high_ns AS high,
    (SELECT substr(setup, 1, 8) FROM contest JOIN run ON run.id = contest.run WHERE contest.id = timing.contest) AS setup
FROM timing
WHERE id = ?1
