"""A release as an environment in which to train a memory."""
