-- A chat calls back only to an earlier chat of its project or companion, and repeats earlier facts that still hold.
WITH callers AS (
    FROM chats JOIN (SELECT user_id, seq, ts FROM events WHERE platform IN ($chats)) USING (user_id, seq)
    WHERE callback_seq IS NOT NULL OR len(recalled_fact_ids) > 0
), recalled AS (
    SELECT user_id, seq, ts, callback_seq, unnest(recalled_fact_ids) AS fact_id FROM callers
), repeated AS (
    -- The assistant says "your" for the user's "my".
    SELECT recalled.user_id, recalled.seq, fact_id
    FROM recalled
    JOIN facts USING (user_id, fact_id)
    JOIN messages ON messages.user_id = recalled.user_id AND messages.seq = recalled.seq
    WHERE facts.seq <= callback_seq AND coalesce(ts <= valid_to, true)
        AND speaker = 'assistant' AND contains(
            lower(messages.text), lower(regexp_replace(regexp_replace(value, '\bmy\b', 'your', 'g'), ' (I|me)\b', ' you', 'g'))
        )
)
SELECT callers.user_id, callers.seq
FROM callers
LEFT JOIN chats AS earlier ON earlier.user_id = callers.user_id AND earlier.seq = callers.callback_seq
WHERE len(callers.recalled_fact_ids) = 0 OR NOT coalesce(
    earlier.seq < callers.seq AND (earlier.project_id = callers.project_id OR earlier.stage <= callers.stage), false
)
UNION ALL
SELECT user_id, seq FROM recalled ANTI JOIN repeated USING (user_id, seq, fact_id)
