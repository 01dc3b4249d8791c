"""Studies of memory on a release. In each folder, `study.run_study(release, settings)` returns a `StudyResult`."""
