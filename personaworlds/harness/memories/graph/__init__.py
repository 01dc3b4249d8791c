"""A memory graph of events, episodes, states and traits, built with no model. See docs/studies/graph.md."""
