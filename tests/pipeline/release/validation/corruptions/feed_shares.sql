UPDATE events SET platform = 'instagram' WHERE signal = 'implicit_negative';
