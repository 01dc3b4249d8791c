-- A user has one set of standing facts at a time, which only a story's step changes, and no chat contradicts it.
SELECT user_id, valid_from AS ts
FROM standing_facts
WINDOW life AS (PARTITION BY user_id ORDER BY valid_from)
QUALIFY valid_to IS DISTINCT FROM lead(valid_from) OVER life
    OR (seq IS NULL) != (lag(valid_from) OVER life IS NULL)
    OR household = 'flatmates' AND tenure = 'owns'
UNION ALL
SELECT user_id, valid_from FROM (FROM standing_facts WHERE seq IS NOT NULL) ANTI JOIN storylines USING (user_id, seq)
UNION ALL
SELECT user_id, valid_from
FROM (SELECT user_id, seq AS chat_seq, unnest(rules_out) AS fact FROM chats)
JOIN (SELECT *, lead(seq) OVER (PARTITION BY user_id ORDER BY valid_from) AS next_seq FROM standing_facts) USING (user_id)
WHERE coalesce(seq <= chat_seq, true) AND coalesce(chat_seq < next_seq, true)
    AND split_part(fact, '=', 2) = CASE split_part(fact, '=', 1) $standing_by_key END
