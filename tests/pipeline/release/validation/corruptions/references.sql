UPDATE evidence SET seq = seq + 1000000;
