-- An episode is spoken of, only in generated chats within its bounds, and those chats are evidence for no claim.
SELECT user_id, episode_id
FROM episodes
LEFT JOIN (
    SELECT user_id, seq, episode_id, ts, origin = 'generated' AS is_generated
    FROM chats JOIN events USING (user_id, seq)
    WHERE episode_id IS NOT NULL
) USING (user_id, episode_id)
LEFT JOIN evidence USING (user_id, seq)
WHERE claim_id IS NOT NULL OR NOT coalesce(is_generated AND from_ts <= ts AND ts < to_ts, false)
