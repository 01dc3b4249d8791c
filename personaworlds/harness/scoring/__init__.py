"""Scores answers, by rule (`score_answer`) or with an LLM (`judge`), and summarizes a run."""
