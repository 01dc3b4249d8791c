-- A user's twins are different other users, in order of similarity, and where both are in one part, the claims listed are exactly the interests that they do not share.
WITH interests AS (SELECT user_id, claim_id, polarity, topic_ids FROM claims SEMI JOIN (
    SELECT user_id FROM twins UNION SELECT twin_id FROM twins
) USING (user_id) WHERE kind = 'interest'),
pairs AS (FROM twins WHERE try_cast('0x' || left(twin_id, 8) AS BIGINT) % getvariable('shards') = getvariable('part')),
sides AS (
    SELECT user_id, distance, user_id AS one, twin_id AS other, own_claim_ids AS listed FROM pairs
    UNION ALL SELECT user_id, distance, twin_id, user_id, twin_claim_ids FROM pairs
)
SELECT user_id, distance FROM twins
QUALIFY twin_id = user_id OR NOT regexp_full_match(twin_id, '[0-9a-f]{20}') OR similarity NOT BETWEEN -1 AND 1
    OR count(*) OVER (PARTITION BY user_id, twin_id) > 1
    OR similarity > lag(similarity) OVER (PARTITION BY user_id ORDER BY list_position(['nearest', 'middle', 'far'], distance))
UNION ALL
SELECT user_id, distance FROM pairs ANTI JOIN (SELECT user_id AS twin_id FROM users) USING (twin_id)
UNION ALL
SELECT sides.user_id, distance FROM sides
LEFT JOIN interests AS mine ON mine.user_id = one
LEFT JOIN interests AS theirs ON theirs.user_id = other AND theirs.polarity = mine.polarity AND theirs.topic_ids = mine.topic_ids
GROUP BY sides.user_id, distance, one, listed
HAVING listed <> coalesce(list_sort(list(mine.claim_id) FILTER (mine.claim_id IS NOT NULL AND theirs.claim_id IS NULL)), [])
