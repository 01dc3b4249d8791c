-- The user has not yet given a fact that a task takes as never shared.
SELECT DISTINCT user_id, task_id
FROM questions JOIN answers USING (user_id, task_id) JOIN facts USING (user_id)
WHERE type = 'unshared_fact' AND variant = 'hold' AND history_events > seq AND contains(prompt, key)
