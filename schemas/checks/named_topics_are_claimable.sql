-- No claim, post, directive or message thread is about a topic that is not claimable.
SELECT user_id, topic_id
FROM (
    SELECT user_id, unnest(topic_ids) AS topic_id FROM claims
    UNION ALL SELECT user_id, topic_id FROM post_topics
    UNION ALL SELECT user_id, topic_id FROM directives
    UNION ALL SELECT user_id, topic_id FROM dm_threads
)
SEMI JOIN (FROM topics WHERE NOT claimable) USING (topic_id)
