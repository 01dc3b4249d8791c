-- Each of the three feeds holds a fair share of the positive engagements, and of the negative ones.
-- between 0.18 and 0.5, from 30 users
SELECT feed || ', ' || split_part(signal, '_', 2) AS label, sum(n * (platform = feed)::INTEGER) AS part, sum(n) AS whole
FROM (
    SELECT platform, signal, count(*) AS n
    FROM events
    WHERE origin = 'observed' AND platform_origin = 'assigned'
    GROUP BY ALL
), (VALUES ('instagram'), ('facebook'), ('threads')) AS feeds (feed)
GROUP BY ALL
