"""Pseudonyms (`keys`), scrubbing (`contacts`, `user_text`, `item_text`), time shifts, erasure and linkability."""
