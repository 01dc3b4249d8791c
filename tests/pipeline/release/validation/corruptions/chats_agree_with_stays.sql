UPDATE messages SET text = replace(messages.text, facts.value, 'Atlantis')
FROM facts
WHERE facts.key = 'city' AND facts.user_id = messages.user_id AND facts.seq = messages.seq;
