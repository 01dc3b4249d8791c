"""The private work folder: its layout and lock, the pseudonym key, and the tombstones of forgotten users."""
