UPDATE claims SET withheld_from = (SELECT min(valid_from) FROM claim_states WHERE claim_id = claims.claim_id);
