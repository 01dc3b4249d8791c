"""Gates, which decide which chats a memory stores: prompted LLMs, and classifiers over a chat's features."""
