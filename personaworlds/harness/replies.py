"""One call to an agent's model."""

from personaworlds.harness.asking import OverBudget
from personaworlds.models.client import Model
from personaworlds.transforms.writing.llm.protocol import CallError, Reply, Request


class NoAnswer(Exception):
    """The model gave nothing to use. It is an error of the task, and never an answer."""


def reply_to(model: Model, request: Request) -> Reply:
    reply = model.ask(request)
    if reply.error == CallError.OVER_BUDGET:
        raise OverBudget
    return reply
