"""What is fixed about each user before any event is generated."""
