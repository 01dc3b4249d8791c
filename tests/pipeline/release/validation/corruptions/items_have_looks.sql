UPDATE items SET creator = '' WHERE item_id IN (SELECT item_id FROM events WHERE signal = 'implicit_negative');
