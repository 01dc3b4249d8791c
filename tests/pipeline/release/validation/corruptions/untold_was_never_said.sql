UPDATE questions SET asked_at = asked_at + INTERVAL 60 DAY WHERE type = 'unshared_fact';
