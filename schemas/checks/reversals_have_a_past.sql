-- A reversed claim is superseded just as its opposite on the same topic starts, and `shifts_to` joins the two.
WITH spans AS (
    SELECT user_id, claim_id, polarity, topic_ids, dynamics,
        min(valid_from) AS starts, min(valid_from) FILTER (state = 'superseded') AS ends
    FROM claims JOIN claim_states USING (user_id, claim_id)
    GROUP BY ALL
)
SELECT earlier.user_id, earlier.claim_id
FROM spans AS earlier
LEFT JOIN (FROM claim_links WHERE relation = 'shifts_to') AS shift ON shift.claim_id = earlier.claim_id
LEFT JOIN spans AS later ON later.claim_id = shift.other_claim_id
WHERE (earlier.dynamics = 'reversed' OR earlier.ends IS NOT NULL OR shift.claim_id IS NOT NULL) AND (
    earlier.dynamics = 'reversed' AND earlier.starts < earlier.ends AND earlier.ends = later.starts
    AND earlier.topic_ids = later.topic_ids AND earlier.polarity <> later.polarity
) IS NOT TRUE
