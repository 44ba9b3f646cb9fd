SELECT DISTINCT series
FROM contest CROSS JOIN timing ON timing.contest = contest.id
WHERE contest.run = ?1
