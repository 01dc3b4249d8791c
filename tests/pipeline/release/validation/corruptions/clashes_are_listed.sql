DELETE FROM clashes;
