"""A release's tasks as a task of Inspect AI, which finds this module by its entry point. Nothing else imports it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser
from inspect_ai.scorer import Score, Scorer, Target, grouped, mean, scorer
from inspect_ai.solver import TaskState, generate

from personaworlds.harness.agents.llm_reader import question_for_model
from personaworlds.harness.history import event_line
from personaworlds.harness.model_calls import fit_context
from personaworlds.harness.prompts import prompt
from personaworlds.harness.replay import histories_for, replay
from personaworlds.harness.scoring.score import score
from personaworlds.harness.scoring.score_answer import InvalidAnswer, oracle_answer
from personaworlds.harness.settings import EvalSettings
from personaworlds.harness.task_set import TaskSet, select_tasks
from personaworlds.reader.release import open_release
from personaworlds.transforms.writing.llm.protocol import quoting


@task
def long_context(
    release: str,
    split: str | None = None,
    types: str | list[str] | None = None,
    users: int | None = None,
    limit: int | None = 500,
    context_tokens: int = EvalSettings().context_tokens,
) -> Task:
    """A model answers each task from as much of the end of the user's history as fits in `context_tokens`.

    The other arguments are the flags of `personaworlds eval`. Each sample holds its history, hence the default limit.
    """
    types = types.split(",") if isinstance(types, str) else types
    task_set = select_tasks(open_release(release), types, split, users, limit)
    samples = list(_samples(task_set, EvalSettings(context_tokens=context_tokens).context_characters))
    return Task(
        dataset=MemoryDataset(samples, name="personaworlds"),
        solver=generate(),
        scorer=answer_key(),
        metadata={"version": task_set.release.version} | task_set.identity,
    )


@scorer(metrics={"corrected": [grouped(mean(), "type", all="groups", all_label="overall")], "invalid": [mean()]})
def answer_key() -> Scorer:
    """Our own scorer. A reply that does not fit its task counts as a guess, which is 0 once corrected for chance."""

    async def score_reply(state: TaskState, target: Target) -> Score:
        reply = state.output.completion
        try:
            scores = score(state.metadata, _last_object(reply))
        except InvalidAnswer as error:
            return Score(value={"corrected": 0.0, "invalid": 1}, answer=reply, explanation=str(error))
        return Score(value={"corrected": scores["corrected"], "invalid": 0}, answer=reply, metadata=scores)

    return score_reply


def _samples(task_set: TaskSet, characters: int) -> Iterator[Sample]:
    keys, instructions = task_set.answer_keys(), f"{prompt('answer')} {prompt('json_reply')}"
    for history, questions in histories_for(task_set.release, task_set.questions):
        lines: list[str] = []
        for events, question in replay(history, questions):
            lines += map(event_line, events)
            known = fit_context(reversed(lines), characters)[::-1]
            system, user = quoting(
                instructions, {"known": known, **question_for_model(question), "shape": question["shape"]}
            )
            key = keys[question["task_id"]]
            yield Sample(
                input=[ChatMessageSystem(content=system["content"]), ChatMessageUser(content=user["content"])],
                target=json.dumps(oracle_answer(key)),
                id=key["task_id"],
                metadata=key | {"asked_at": key["asked_at"].isoformat()},
            )


def _last_object(reply: str) -> dict[str, Any]:
    """The last JSON object that is inside no other. A model may put a code fence or its reasoning around it."""
    found, start = None, reply.find("{")
    while start >= 0:
        end = start + 1
        with suppress(ValueError, RecursionError):
            found, end = json.JSONDecoder().raw_decode(reply, start)
        start = reply.find("{", end)
    if found is None:
        raise InvalidAnswer("the reply holds no JSON object.")
    return dict(found)
