-- Each event on the chatbot or the companion has its row in `chats` and 2 to 8 turns, the user's and then the assistant's.
WITH spoken AS (
    SELECT user_id, seq, count(*) AS n_turns, bool_and(speaker = if(turn % 2 = 0, 'user', 'assistant')) AS alternates
    FROM messages
    GROUP BY ALL
)
SELECT user_id, seq
FROM (SELECT user_id, seq, ts FROM events WHERE platform IN ($chats))
FULL JOIN chats USING (user_id, seq)
LEFT JOIN spoken USING (user_id, seq)
WHERE ts IS NULL OR kind IS NULL OR NOT coalesce(alternates AND n_turns BETWEEN 2 AND 8, false)
