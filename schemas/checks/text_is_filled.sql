-- No generated message is blank or holds an unfilled slot, a rule of the grammar or a placeholder.
SELECT user_id, seq, turn
FROM (
    SELECT user_id, seq, turn, text, CASE
        WHEN contains(text, '{') OR contains(text, '<') OR contains(text, '[')
        THEN regexp_extract(text, '\{\w*\}|<[\w.]+>|\[[^\]]*\|')
    END AS leftover
    FROM messages
    WHERE origin = 'generated'
)
WHERE NOT regexp_matches(text, '[\pL\pN\p{So}]')
    -- A topic's label comes from the log, and may look like a slot in its own right.
    OR leftover != '' AND leftover NOT IN (SELECT unnest(regexp_extract_all(label, '\{\w*\}|<[\w.]+>')) FROM topics)
