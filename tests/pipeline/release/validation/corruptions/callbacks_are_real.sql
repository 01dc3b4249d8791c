UPDATE chats SET callback_seq = seq WHERE callback_seq IS NOT NULL;
