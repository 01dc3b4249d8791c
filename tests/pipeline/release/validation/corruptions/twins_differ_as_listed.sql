UPDATE twins SET twin_claim_ids = twin_claim_ids[2:];
