UPDATE answers SET variant = 'hold' WHERE variant = 'act';
