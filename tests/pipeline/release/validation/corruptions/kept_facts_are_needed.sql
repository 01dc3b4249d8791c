UPDATE facts SET worth_keeping = true;
