-- A user who speaks of a message with a friend, of a booking or of a trip has one behind it. Quotations do not count.
WITH said AS MATERIALIZED (
    SELECT user_id, seq, regexp_replace(text, '"[^"]*"', '', 'g') AS words
    FROM messages
    WHERE speaker = 'user' AND writer = 'built_in'
        AND regexp_matches(text, 'asked|texted|messaged|wrote|replied|heard from|booked|calendar|ack from|rip to|ere in')
), friends AS (
    SELECT user_id, seq, unnest(
        regexp_extract_all(words, '(?:asked|texted|messaged|wrote to|heard from|replied to) (\p{Lu}\pL+)', 1)
        || regexp_extract_all(words, '(\p{Lu}\pL+) (?:has |just )?(?:asked|texted|messaged|wrote|replied)\b', 1)
    ) AS first_name
    FROM said SEMI JOIN chats USING (user_id, seq)
), cities AS (
    SELECT user_id, seq, unnest(regexp_extract_all(words, '\b(?i:back from|trip to|here in) (\p{Lu}\pL*)', 1)) AS word
    FROM said
)
SELECT friends.user_id, friends.seq
FROM friends
JOIN contacts ON contacts.user_id = friends.user_id AND split_part(name, ' ', 1) = first_name
ANTI JOIN (FROM events WHERE action IN ('send_message', 'receive_message')) AS sent
    ON sent.user_id = friends.user_id AND sent.contact_id = contacts.contact_id AND sent.seq < friends.seq
UNION ALL
SELECT said.user_id, said.seq
FROM (FROM said WHERE regexp_matches(words, '\b(?i:I|we)(''?ve| have)? (just |already )?booked\b|\bin (my|the) calendar\b')) AS said
ANTI JOIN calendar ON calendar.user_id = said.user_id AND calendar.seq < said.seq
UNION ALL
SELECT cities.user_id, seq FROM cities ANTI JOIN stays ON stays.user_id = cities.user_id AND contains(city, word)
