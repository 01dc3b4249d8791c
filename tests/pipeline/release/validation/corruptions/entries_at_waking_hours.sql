UPDATE calendar SET starts_at = starts_at + INTERVAL 9 HOUR;
