-- A negative signal is on one of the three feeds, unless the log itself named another platform.
SELECT user_id, seq
FROM events
WHERE signal IN ('implicit_negative', 'explicit_negative')
    AND platform_origin = 'assigned'
    AND platform NOT IN ($feeds)
