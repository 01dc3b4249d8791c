-- No wrong option of a personal reply offers another of the user's likes, or the parent or a child of any of them.
WITH likes AS (
    SELECT user_id, claim_id, topic_id, label
    FROM (SELECT user_id, claim_id, unnest(topic_ids) AS topic_id FROM claims WHERE polarity = 'like')
    JOIN topics USING (topic_id) SEMI JOIN questions USING (user_id)
), offers AS (
    SELECT answers.user_id, task_id, options, label, reference[:-len(label) - 2] AS opening
    FROM questions JOIN answers USING (user_id, task_id) JOIN likes ON claim_id = claim_ids[1]
    WHERE type = 'personal_reply' AND reference[-len(label) - 1:-2] = label
), parents AS (
    SELECT topic_id, unnest(parent_ids) AS other_id FROM topics
), near AS (
    SELECT user_id, topics.label
    FROM likes
    JOIN (FROM parents UNION SELECT other_id, topic_id FROM parents UNION SELECT topic_id, topic_id FROM topics)
    USING (topic_id)
    JOIN topics ON topics.topic_id = other_id
)
SELECT DISTINCT user_id, task_id
FROM offers JOIN near USING (user_id)
WHERE near.label <> offers.label AND list_has_any(options, [opening || near.label || '.', opening || near.label || '?'])
