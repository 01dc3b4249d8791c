"""Puts planned chats into words: `word_chats.py` applies the rules in `grammar/`."""
