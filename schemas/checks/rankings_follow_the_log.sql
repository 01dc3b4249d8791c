-- No ranked item was met before the question. In the feed, gains are observed signals, and no directive bears on them.
WITH ranked AS (
    SELECT user_id, task_id, type, asked_at, unnest(option_item_ids) AS item_id, unnest(gains) AS gain
    FROM questions JOIN answers USING (user_id, task_id) WHERE shape = 'rank'
), first_seen AS (
    SELECT user_id, item_id, min(ts) AS first_ts, arg_min(signal, seq) AS signal
    FROM events SEMI JOIN ranked USING (user_id, item_id) GROUP BY ALL
)
SELECT user_id, task_id FROM ranked JOIN first_seen USING (user_id, item_id)
WHERE first_ts < asked_at OR (type = 'feed_ranking' AND (gain > 0) <> (signal LIKE '%positive'))
UNION ALL
SELECT user_id, task_id FROM ranked JOIN item_topics USING (item_id) SEMI JOIN directives USING (user_id, topic_id)
WHERE type = 'feed_ranking'
