"""A release in a few lines, from its manifest."""

import os
import shlex

from personaworlds.console import counted, table_lines
from personaworlds.pipeline.release.coverage import advice, coverage_lines
from personaworlds.pipeline.release.publishing.publish import PublishResult
from personaworlds.pipeline.workdir.folders import REVIEW_FILE, Folders
from personaworlds.schemas.manifest import Manifest
from personaworlds.storage.location import Location


def summary(manifest: Manifest) -> list[str]:
    counts, rows = manifest.counts, {name: entry.rows for name, entry in manifest.tables.items()}
    dropped = ", ".join(f"{count:,} {reason}" for reason, count in counts.dropped.items())
    missed = sum(not check.passed for check in manifest.checks)
    synthetic, observed = manifest.synthetic, manifest.observed_events
    lines = {
        "Rows in": f"{counts.rows_in:,}",
        "Dropped": f"{counts.rows_in - counts.rows_kept:,}" + (f" ({dropped})" if dropped else ""),
        "Users": f"{counts.users:,}" + (", all synthetic" if synthetic else ""),
        "Events": f"{observed:,} {'synthetic' if synthetic else 'observed'}, {rows['events'] - observed:,} generated",
        "Topics": f"{rows['topics']:,} (embedder: {manifest.embedder})",
        "Claims": f"{rows['claims']:,}, citing {counted(rows['evidence'], 'event')}",
        **(coverage_lines(manifest.coverage) if manifest.coverage else {}),
        "Tasks": _tasks(manifest),
        "Checks": f"{len(manifest.checks) - missed} passed" + (f", {counted(missed, 'warning')}" if missed else ""),
    }
    if writer := manifest.writer:
        tokens = counted(writer.prompt_tokens + writer.reply_tokens, "token")
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in sorted(writer.fallbacks.items()))
        lines["Model"] = f"{counted(writer.calls, 'call')}, {tokens}, {counted(writer.cache_hits, 'cache hit')}"
        lines["Lines"] = f"{writer.lines:,} by the model" + (f"; fell back on {reasons}" if reasons else "")
    if synthetic:
        lines["Membership AUC"] = f"{synthetic.audit.membership_auc}; 0.5 is a guess"
        lines["Extra revealed"] = str(synthetic.audit.extra_revealed)
    return [*table_lines(list(lines.items()), indent="  "), *([synthetic.notice] if synthetic else [])]


def _tasks(manifest: Manifest) -> str:
    types = manifest.tasks.get("types")
    if not types:
        return "none"
    lacking = [name for name, entry in types.items() if not entry["tasks"]]
    made = f"{manifest.tables['questions'].rows:,} of {counted(len(types) - len(lacking), 'type')}"
    why = f" (the manifest says why there are none of {counted(len(lacking), 'other')})" if lacking else ""
    return f"{made}, for {counted(manifest.tasks['users'], 'user')}{why}"


def announce(outcome: PublishResult, folders: Folders, work_flag: str | None) -> None:
    """Prints how a build or a publication ended, and what to run next."""
    release = outcome.release
    version, folder = release.manifest.version, shlex.quote(_relative(release.folder))
    if not outcome.is_new:
        is_final = not (release.manifest.writer and release.manifest.writer.uncached_calls)
        print(f"Version {version} is {'up to date' if is_final else 'unchanged'}: {folder}")
        return
    staged = release.folder == folders.staged
    print(f"{'Staged' if staged else 'Published'} version {version}: {folder}", *summary(release.manifest), sep="\n")
    if staged:
        print(
            f"For a reviewer, the names that stayed and the topics that may be sensitive: {folders.work / REVIEW_FILE}"
        )
    if remedies := advice(release.manifest):
        print("For fuller personas:", *(f"  {remedy}" for remedy in remedies), sep="\n")
    steps = [f"show {folder}", f"report {folder} --out report"]
    if staged:
        work = f" --work {shlex.quote(work_flag)}" if work_flag else ""
        steps.append(f"publish {shlex.quote(_relative(folders.out))}{work}")
    print("Next:", *(f"  personaworlds {step}" for step in steps), sep="\n")


def _relative(location: Location) -> str:
    return f"{location}{location.query}".removeprefix(os.getcwd() + "/")
