"""Chats with the chatbot and the companion: `generate.py` plans them, and `chat_wording/` turns them into text."""
