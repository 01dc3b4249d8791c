UPDATE messages SET text = 'I just asked ' || split_part(contacts.name, ' ', 1) || ' about it.'
FROM contacts
WHERE contacts.user_id = messages.user_id AND closeness = 'distant' AND speaker = 'user';
