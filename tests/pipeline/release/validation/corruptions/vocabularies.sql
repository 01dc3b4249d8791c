UPDATE users SET split = 'dev';
