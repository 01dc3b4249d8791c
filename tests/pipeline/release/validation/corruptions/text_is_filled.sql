UPDATE messages SET text = 'Tell me about {topic}.' WHERE origin = 'generated' AND turn = 2;
