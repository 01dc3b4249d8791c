INSERT INTO contacts SELECT * FROM contacts LIMIT 1;
