UPDATE messages SET text = repeat(text, 2)
FROM chats
WHERE project_id IS NOT NULL AND chats.user_id = messages.user_id AND chats.seq = messages.seq;
