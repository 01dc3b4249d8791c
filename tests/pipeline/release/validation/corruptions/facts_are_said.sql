UPDATE facts SET value = 'something never said' WHERE worth_keeping;
