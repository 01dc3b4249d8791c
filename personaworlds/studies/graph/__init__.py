"""Does a memory answer better when it keeps its evidence? See docs/studies/graph.md."""
