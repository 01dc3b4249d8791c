"""Which chats are worth storing, when the memory is small? See docs/studies/storage.md."""
