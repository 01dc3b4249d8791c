"""A release on disk: writing, validating, publishing, comparing, forgetting, exporting, and its report."""
