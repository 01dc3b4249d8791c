"""Pet words, emoji and spellings, which every grammar shares."""
