UPDATE claim_states SET valid_to = valid_to - INTERVAL 1 SECOND;
