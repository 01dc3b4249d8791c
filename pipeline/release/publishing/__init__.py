"""Gives a checked release its version number, and puts it in the output folder."""
