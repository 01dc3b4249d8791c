"""Taking users out of published data: who they are, a version without them, and the purge of those with them."""
