"""From a file's own columns and spellings to standard rows."""
