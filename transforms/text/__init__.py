"""Text handling that every part shares."""
