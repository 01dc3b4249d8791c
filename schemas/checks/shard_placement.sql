-- A user's rows, and an observed item's, are in the part that the first 8 hex digits of the id name.
-- A user's other rows must point at their row in `users`, within the part.
SELECT *
FROM (
    SELECT 'users' AS table, user_id::TEXT AS id FROM users
    UNION ALL SELECT 'items', item_id::TEXT FROM own_items WHERE origin = 'observed'
    UNION ALL SELECT 'item_topics', item_id::TEXT FROM own_item_topics
)
WHERE strlen(id) <> 20 OR try_cast('0x' || left(id, 8) AS BIGINT) % getvariable('shards') IS DISTINCT FROM getvariable('part')
