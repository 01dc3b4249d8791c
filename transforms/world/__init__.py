"""Each user's life on six platforms: the observed events, with generated events around them."""
