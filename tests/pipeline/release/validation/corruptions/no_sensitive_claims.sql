UPDATE topics SET sensitive = true WHERE topic_id IN (SELECT unnest(topic_ids) FROM claims);
