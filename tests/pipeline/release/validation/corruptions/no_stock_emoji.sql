UPDATE messages SET text = text || ' ✨' WHERE speaker = 'user' AND origin = 'generated';
