"""Posts, ads, comments and direct messages."""
