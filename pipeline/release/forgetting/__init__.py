"""Removes users from published data: finds them, writes a version without them, and purges older versions."""
