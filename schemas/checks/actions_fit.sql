-- An observed event's action fits its platform and its signal.
SELECT user_id, seq
FROM (FROM events WHERE origin = 'observed') ANTI JOIN $actions USING (platform, signal, action)
