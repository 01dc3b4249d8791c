"""Standardizes a file's rows: maps its columns, parses times and signals, and gives each bad row a reason."""
