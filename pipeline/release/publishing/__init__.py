"""From a checked set of files to a numbered version that never changes."""
