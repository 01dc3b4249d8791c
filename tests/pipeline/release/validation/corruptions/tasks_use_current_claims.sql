UPDATE claim_states SET state = 'faded';
