"""Stories that unfold across platforms: which a user gets, when their steps fall, and what they change."""
