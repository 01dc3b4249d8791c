"""What is fixed about each life before any event is generated."""
