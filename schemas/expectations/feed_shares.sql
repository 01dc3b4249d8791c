-- Each of the three feeds holds a fair share of the positive engagements, and of the negative ones.
-- between 0.18 and 0.5, from 30 users
-- The bounds are for three feeds, so with more feeds each share is scaled up to match.
SELECT feed || ', ' || split_part(signal, '_', 2) AS label,
    sum(n * (platform = feed)::INTEGER * n_feeds) AS part, sum(n * 3) AS whole
FROM (
    SELECT platform, signal, count(*) AS n
    FROM events
    WHERE origin = 'observed' AND platform_origin = 'assigned'
    GROUP BY ALL
), (SELECT platform AS feed, count(*) OVER () AS n_feeds FROM $platforms WHERE kind = 'feed')
GROUP BY ALL
