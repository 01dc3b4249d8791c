UPDATE items SET content_type = 'text' WHERE item_id IN (SELECT item_id FROM events WHERE signal LIKE '%negative');
