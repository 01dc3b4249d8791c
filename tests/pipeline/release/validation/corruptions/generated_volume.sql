DELETE FROM events WHERE origin = 'generated' AND platform = 'facebook';
UPDATE profiles SET n_generated = (
    SELECT count(*) FROM events WHERE events.user_id = profiles.user_id AND origin = 'generated'
);
