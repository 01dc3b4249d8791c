UPDATE messages SET text = text || ' I hope this helps you today.' WHERE speaker = 'assistant';
