-- A storyline has one step without a cause, and each other step's cause is an earlier step of that storyline.
SELECT step.user_id, step.seq
FROM storylines AS step
LEFT JOIN storylines AS cause ON cause.user_id = step.user_id AND cause.seq = step.cause_seq
WHERE step.cause_seq IS NOT NULL AND NOT coalesce(cause.storyline_id = step.storyline_id AND cause.seq < step.seq, false)
UNION ALL
SELECT user_id, min(seq) FROM storylines GROUP BY user_id, storyline_id HAVING count(*) - count(cause_seq) != 1
