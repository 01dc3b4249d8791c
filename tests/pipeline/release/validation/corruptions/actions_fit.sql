UPDATE events SET action = 'like' WHERE signal = 'implicit_negative' AND platform = 'instagram';
