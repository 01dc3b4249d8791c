"""The one rule by which a phrasebook's line is given a speaker's voice."""
