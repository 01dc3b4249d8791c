"""Studies of memory on a release. Each has `study(release, arguments)`, which returns its `Findings`."""
