UPDATE questions SET prompt = prompt || ' ' || (SELECT min(claim_id) FROM claims WHERE claims.user_id = questions.user_id);
