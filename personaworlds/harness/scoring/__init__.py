"""Scores answers, with or without a judge, and summarizes a run."""
