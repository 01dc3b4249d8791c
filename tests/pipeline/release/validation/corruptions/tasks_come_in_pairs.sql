UPDATE answers SET variant = 'act' WHERE variant = 'hold';
