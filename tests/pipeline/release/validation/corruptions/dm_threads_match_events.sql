UPDATE dm_threads SET reply_seq = NULL;
