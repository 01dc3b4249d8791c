UPDATE messages SET text = 'write to jo@example.com' WHERE turn = 0;
