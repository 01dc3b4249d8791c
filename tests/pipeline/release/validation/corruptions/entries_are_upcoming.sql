UPDATE calendar SET starts_at = (
    SELECT ts FROM events WHERE events.user_id = calendar.user_id AND events.seq = calendar.seq
);
