UPDATE events SET platform = 'chatbot' WHERE signal = 'implicit_negative' AND seq < 20;
