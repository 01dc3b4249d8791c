UPDATE answers SET evidence_seqs = [(SELECT max(seq) FROM events WHERE events.user_id = answers.user_id)], n_platforms = 1;
