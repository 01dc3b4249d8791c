"""What makes a memory good, and does that predict task scores? See docs/studies/quality.md."""
