"""Synthetic people: a model of a whole population, histories drawn from it, and an audit of the result."""
