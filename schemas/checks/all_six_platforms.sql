-- A user with 50 or more positive engagements, on platforms that the log did not name, appears on all six.
SELECT user_id
FROM events
GROUP BY user_id
HAVING count(*) FILTER (signal IN ('explicit_positive', 'implicit_positive') AND platform_origin = 'assigned') >= 50
    AND count(DISTINCT platform) < (SELECT count(*) FROM $platforms)
