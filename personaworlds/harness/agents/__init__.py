"""The agents that come with the harness, and the loading of a developer's own."""
