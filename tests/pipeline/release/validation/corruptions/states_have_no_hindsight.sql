UPDATE claim_states SET n_support = (
    SELECT count(*) FROM evidence WHERE evidence.claim_id = claim_states.claim_id AND relation = 'supports'
);
