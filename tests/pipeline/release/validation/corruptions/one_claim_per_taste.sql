UPDATE claims SET topic_ids = [0] WHERE kind = 'interest';
