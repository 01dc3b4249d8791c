"""Updates the manifest's account of the task cohort after users are removed from it."""

from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from personaworlds.pipeline.release.versions import StoredRelease
from personaworlds.schemas.manifest import Manifest
from personaworlds.schemas.settings.tasks import TasksSettings
from personaworlds.transforms.privacy import erasure
from personaworlds.transforms.tasks import audit
from personaworlds.transforms.tasks.cohort import select_cohort


@dataclass
class RemainingTasks:
    counts: Counter[str] = field(default_factory=Counter)
    samples: list[pl.DataFrame] = field(default_factory=list)

    def add(self, shard: erasure.Frames) -> None:
        if "questions" not in shard:
            return
        tasks = shard["questions"].join(shard["answers"].drop("user_id"), on="task_id")
        self.counts.update(dict(tasks["type"].value_counts().iter_rows()))
        self.samples.append(audit.sample(tasks))


def update_cohort(manifest: Manifest, old: StoredRelease, users: pl.Series, remaining: RemainingTasks) -> None:
    """Take the users out of the setting that names the cohort, and count and audit the tasks anew."""
    if not manifest.tasks:
        return
    named = manifest.settings["tasks"]["users"]
    if isinstance(named, list):
        gone = set(users)
        manifest.settings["tasks"]["users"] = [user for user in named if user not in gone]
    # Nobody takes a forgotten user's place, so a cohort chosen by hash is the first so many of those who are left.
    wanted = TasksSettings(users=tuple(named) if isinstance(named, list) else manifest.tasks["users"])
    cohort = select_cohort(old.files.user_ids().to_frame("user_id"), wanted)
    size = len(cohort.filter(~pl.col("user_id").is_in(users.implode())))
    types = audit.report(remaining.counts, pl.concat(remaining.samples)) if size else {}
    manifest.tasks = {"users": size, "types": types}
