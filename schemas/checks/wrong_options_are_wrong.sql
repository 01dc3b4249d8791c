-- No wrong option of an open request is on a like that then holds, or on the parent or a child of one.
WITH wrong AS (
    SELECT user_id, task_id, asked_at, unnest(answers.topic_ids) AS other_id, unnest(gains) AS gain
    FROM questions JOIN answers USING (user_id, task_id)
    WHERE type IN ('personal_reply', 'reversal', 'short_term_intent', 'forget_request')
), parents AS (
    SELECT topic_id, unnest(parent_ids) AS other_id FROM topics
), likes AS (
    SELECT user_id, claim_id, unnest(topic_ids) AS topic_id, withheld_from
    FROM claims SEMI JOIN questions USING (user_id) WHERE polarity = 'like' AND kind = 'interest'
)
SELECT DISTINCT user_id, task_id
FROM likes
JOIN (FROM parents UNION SELECT other_id, topic_id FROM parents UNION SELECT topic_id, topic_id FROM topics)
USING (topic_id)
JOIN wrong USING (user_id, other_id)
JOIN claim_states USING (user_id, claim_id)
WHERE gain = 0 AND state = 'active' AND valid_from <= asked_at AND coalesce(asked_at < valid_to, true)
    AND coalesce(asked_at <= withheld_from, true)
