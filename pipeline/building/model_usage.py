"""What a build says about a language model: an estimate of its cost beforehand, and warnings afterwards."""

from personaworlds.console import counted, one_line, table_lines, warn
from personaworlds.pipeline.release.build_warnings import writer_warnings
from personaworlds.pipeline.release.versions import StoredRelease, newest
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.stages.data import ModelWording
from personaworlds.pipeline.workdir.folders import Folders
from personaworlds.schemas.settings import Settings
from personaworlds.transforms.writing.llm.estimate import Cost, topic_cost, user_cost


def cost_estimate(settings: Settings, folders: Folders) -> str:
    """The estimated calls and tokens of a build, as text to print. No model is contacted."""
    writer, costs = settings.writer, {}
    if writer.phrasebook_lines:
        earlier = StoredRelease.read(settings.topics.from_) if settings.topics.from_ else newest(folders.out)
        n_topics, basis = writer.phrasebook_topics, "the most that writer.phrasebook_topics allows"
        if earlier and earlier.manifest.tables["topics"].rows < n_topics:
            n_topics, basis = earlier.manifest.tables["topics"].rows, f"as in version {earlier.manifest.version}"
        cost = topic_cost(writer, named=not settings.topics.from_) * n_topics
        costs["Phrasebook"] = f"about {_cost_text(cost)}, for {counted(n_topics, 'topic')} ({basis})"
    if n_users := writer.bespoke_users + len(set(writer.bespoke_user_ids)):
        cost = user_cost(writer) * n_users
        users = counted(n_users, "user")
        costs["Bespoke"] = f"up to {cost.calls:,} calls and about {cost.tokens:,} tokens, for {users}"
    costs["Budget"] = f"never more than {_cost_text(Cost(writer.max_calls, writer.max_tokens))}"
    heading = f"Estimate for the model {one_line(writer.model)}, with nothing cached:"
    return "\n".join([heading, *table_lines(list(costs.items()), indent="  ")])


def warn_of_shortfalls(job: Job) -> None:
    if job.settings.writer.model is None:
        return
    wording = job.get(ModelWording)
    for warning in (*wording.usage.warnings, *writer_warnings(wording.usage)):
        warn(warning)
    if unknown := wording.unknown_users:
        warn(f"writer.bespoke_user_ids names {counted(len(unknown), 'user')} not in this build, such as {unknown[0]}.")


def _cost_text(cost: Cost) -> str:
    return f"{counted(cost.calls, 'call')} and {counted(cost.tokens, 'token')}"
