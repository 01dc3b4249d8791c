-- A fact is worth keeping exactly when a later chat relies on it, or a story's question needs it.
SELECT user_id, fact_id
FROM facts
LEFT JOIN (
    SELECT unnest(recalled_fact_ids) AS fact_id, true AS is_needed FROM chats
    UNION SELECT unnest(fact_ids), true FROM story_questions
) USING (fact_id)
WHERE worth_keeping != coalesce(is_needed, false)
