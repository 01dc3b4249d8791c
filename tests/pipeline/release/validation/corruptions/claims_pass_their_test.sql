UPDATE claims SET q_value = 0.2 WHERE claim_id = (SELECT min(claim_id) FROM claims);
