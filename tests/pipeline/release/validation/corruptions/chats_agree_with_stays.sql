UPDATE messages SET text = 'Hello from Atlantis' FROM chats WHERE aside = 'place' AND chats.user_id = messages.user_id AND chats.seq = messages.seq;
