"""Does a nearly right profile mislead more than a plainly wrong one? See docs/studies/twins.md."""
