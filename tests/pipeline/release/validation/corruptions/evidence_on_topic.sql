UPDATE claims SET topic_ids = [(topic_ids[1] + 1) % (SELECT count(*) FROM topics)] WHERE kind = 'interest';
