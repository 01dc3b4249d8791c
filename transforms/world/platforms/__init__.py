"""Puts each observed engagement on a platform, as an action, and gives each item its display fields."""
