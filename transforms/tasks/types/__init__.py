"""The types of task, each a function under `@task_type`. Their wording is in `../grammar`."""
