UPDATE storylines SET cause_seq = seq WHERE role = 'outcome';
