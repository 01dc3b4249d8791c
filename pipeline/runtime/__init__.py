"""Runs a list of stages on Beam: the graph, the exchange of rows, the driver process, progress and failures."""
