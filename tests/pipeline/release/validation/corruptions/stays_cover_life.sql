DELETE FROM stays WHERE away;
