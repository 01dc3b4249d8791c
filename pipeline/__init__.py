"""The build: the command line, input files, the stages and their Beam runtime, and releases on disk."""
