DELETE FROM events WHERE origin = 'observed' AND seq = 5;
