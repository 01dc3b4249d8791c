"""The two writers that use a language model. They choose words, and change nothing else in a world."""
