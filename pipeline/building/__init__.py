"""A whole build, from its arguments to a published release, for the command line, Python and Beam alike."""
