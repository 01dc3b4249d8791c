DELETE FROM events WHERE action = 'post';
