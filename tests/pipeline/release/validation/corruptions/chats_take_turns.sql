DELETE FROM messages WHERE speaker = 'assistant' AND turn = 1;
