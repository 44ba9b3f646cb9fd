SELECT revision, dirty, contest, status, substr(detail, 1, 200) AS detail,
    median_ns AS value, low_ns AS low, high_ns AS high
FROM timing
WHERE id = ?1
