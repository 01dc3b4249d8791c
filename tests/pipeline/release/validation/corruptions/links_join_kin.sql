DELETE FROM claim_links WHERE relation = 'part_of';
