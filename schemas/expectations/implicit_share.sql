-- Most signals are implicit, as in a typical feed; a log of ratings or votes misses this honestly.
-- between 0.2 and 1, from 20 users
SELECT 'implicit' AS label, count(*) FILTER (signal LIKE 'implicit%') AS part, count(signal) AS whole FROM events
