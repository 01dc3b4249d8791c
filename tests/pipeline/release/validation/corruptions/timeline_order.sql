UPDATE events SET ts = ts + INTERVAL 1 YEAR WHERE seq = 3;
