"""Chats with the chatbot and the companion: `generate.py` plans them, and `wording.py` turns them into text."""
