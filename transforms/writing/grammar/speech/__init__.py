"""Favourite filler words, emoji and informal spellings, which every grammar shares."""
