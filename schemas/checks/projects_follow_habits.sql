-- A project begins only in an area that then needs memory, and has several chats.
SELECT user_id, seq
FROM (
    SELECT user_id, min(seq) AS seq, any_value(area) AS area, count(*) AS n_chats
    FROM chats
    WHERE project_id IS NOT NULL
    GROUP BY user_id, project_id
)
JOIN (SELECT user_id, seq, ts FROM events WHERE origin = 'generated') USING (user_id, seq)
JOIN memory_habits USING (user_id)
WHERE from_ts <= ts AND coalesce(ts < to_ts, true) AND (NOT list_contains(areas, area) OR n_chats = 1)
