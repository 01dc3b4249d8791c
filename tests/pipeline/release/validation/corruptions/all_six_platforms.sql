UPDATE events SET platform = 'chatbot' WHERE platform = 'companion';
