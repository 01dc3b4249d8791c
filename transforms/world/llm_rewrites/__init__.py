"""Replaces built-in wording in the tables with a language model's. Nothing but the words changes."""
