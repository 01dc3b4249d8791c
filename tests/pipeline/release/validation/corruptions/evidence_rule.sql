DELETE FROM evidence WHERE relation = 'supports' AND (claim_id, seq) NOT IN (
    SELECT (claim_id, min(seq)) FROM evidence WHERE relation = 'supports' GROUP BY claim_id
);
