-- Liked items and skipped items both come in every content type.
-- between 0.03 and 0.7, from 30 users
SELECT look || ', ' || split_part(signal, '_', 2) AS label, sum(n * (content_type = look)::INTEGER) AS part, sum(n) AS whole
FROM (
    SELECT content_type, signal, count(*) AS n
    FROM (SELECT item_id, signal FROM events WHERE origin = 'observed') JOIN items USING (item_id)
    GROUP BY ALL
), (VALUES ('text'), ('image'), ('short_video')) AS looks (look)
GROUP BY ALL
