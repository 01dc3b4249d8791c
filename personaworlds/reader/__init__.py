"""Opens a release and gives its tables, whole or as they stood at a time."""
