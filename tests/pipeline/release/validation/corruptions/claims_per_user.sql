DELETE FROM claims WHERE claim_id <> (SELECT min(claim_id) FROM claims);
