UPDATE users SET name = 'Someone Else';
