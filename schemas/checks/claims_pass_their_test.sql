-- A claim is within the false discovery rate, or says that it is untested or lapsed; a short-term one has an expected end.
SELECT user_id, claim_id
FROM claims
WHERE q_value NOT BETWEEN 0 AND getvariable('claims.fdr')
    OR (q_value IS NULL) <> (basis IN ('evidence_rule', 'lapsed'))
    OR (horizon = 'short_term') <> (expected_end IS NOT NULL)
    OR (kind = 'interest') <> (polarity IS NOT NULL AND trait IS NULL)
    OR (trait = 'daily_rhythm' AND getvariable('dates_only'))
