UPDATE standing_facts SET pet = 'none', cooking = 'confident', expertise = 'cooking';
