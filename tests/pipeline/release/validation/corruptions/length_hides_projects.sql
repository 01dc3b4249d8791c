UPDATE messages SET text = repeat(text, 2)
FROM chats
WHERE worth_keeping AND chats.user_id = messages.user_id AND chats.seq = messages.seq;
