"""A run on the test split of a blind copy. It has no keys, so the answers are left for whoever has them to score."""

from personaworlds.harness.history import Row
from personaworlds.harness.run_folder import JOURNAL, RunFolder
from personaworlds.harness.task_set import TaskSet


def summarize_predictions(folder: RunFolder, task_set: TaskSet, name: str, records: dict[str, Row]) -> Row:
    """The journal is the file of predictions: it has the form that `--answers` reads."""
    own = [records[task_id] for task_id in task_set.tasks["task_id"] if task_id in records]
    errors = [record["error"] for record in own if "error" in record]
    counts = {"predicted": len(own) - len(errors), "error": len(errors), "unanswered": len(task_set.tasks) - len(own)}
    return {
        "agent": name,
        "version": task_set.release.version,
        "predictions": str(folder.path / JOURNAL),
        "counts": {"tasks": len(task_set.tasks)} | counts,
        "first_error": errors[0] if errors else None,
    }
