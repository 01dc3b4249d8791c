UPDATE calendar SET city = (SELECT home_city FROM profiles WHERE profiles.user_id = calendar.user_id);
