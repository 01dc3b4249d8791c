UPDATE users SET user_id = 'raw-id' WHERE user_id = (SELECT min(user_id) FROM users);
