-- A request worth keeping is the longer in about half of all pairs with another, in turns and in characters.
-- between 0.38 and 0.62, from 30 users
WITH sized AS (
    SELECT worth_keeping, count(*) AS turns, sum(length(text))::BIGINT AS characters
    FROM chats JOIN messages USING (user_id, seq)
    WHERE area IS NOT NULL
    GROUP BY user_id, seq, worth_keeping
), counted AS (
    SELECT label, size, count(*) FILTER (worth_keeping) AS kept, count(*) FILTER (NOT worth_keeping) AS others
    FROM (UNPIVOT sized ON turns, characters INTO NAME label VALUE size)
    GROUP BY ALL
)
-- A pair counts twice, so that a tie can count once.
SELECT label, sum(kept * (2 * no_longer - others)) AS part, 2 * sum(kept) * sum(others) AS whole
FROM (SELECT *, sum(others) OVER (PARTITION BY label ORDER BY size) AS no_longer FROM counted)
GROUP BY label
