UPDATE claims SET topic_ids = (SELECT list(topic_id) FROM topics) WHERE polarity = 'like';
