UPDATE claim_links SET claim_id = other_claim_id, other_claim_id = claim_id WHERE relation = 'shifts_to';
