UPDATE episodes SET to_ts = from_ts + INTERVAL 1 HOUR;
