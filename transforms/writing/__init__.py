"""Turns planned lines into text, by a grammar or by a language model. It knows nothing of the world's tables."""
