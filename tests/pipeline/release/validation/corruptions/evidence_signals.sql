UPDATE evidence SET relation = 'supports' WHERE relation = 'contradicts';
