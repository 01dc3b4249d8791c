"""Users of a release, converted to the formats of other tools."""
