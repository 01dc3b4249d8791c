-- Liked items and skipped items both come in every content type.
-- between 0.03 and 0.7, from 30 users
SELECT look || ', ' || side AS label, sum(n * (content_type = look)::INTEGER) AS part, sum(n) AS whole
FROM (
    SELECT content_type, sum(n_positive) AS positive, sum(n - n_positive) AS negative
    FROM (
        SELECT item_id, count(signal) AS n, count(*) FILTER (signal LIKE '%positive') AS n_positive
        FROM events
        GROUP BY item_id
    )
    JOIN items USING (item_id)
    GROUP BY ALL
) UNPIVOT (n FOR side IN (positive, negative)), (VALUES ('text'), ('image'), ('short_video')) AS looks (look)
GROUP BY ALL
