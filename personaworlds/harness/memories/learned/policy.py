"""A trained policy, which is a weight for each feature and operation, and its JSON file."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, ValidationError

from personaworlds.console import one_line
from personaworlds.harness.memories.learned.features import FEATURES
from personaworlds.harness.memories.learned.slots import Operation
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings.section import Section
from personaworlds.storage.location import Location
from personaworlds.transforms.topics.embedder import Embedder, Vectors

LEARNED = "learned"
"""The name of a policy's memory, as an agent and in the storage study."""
# Far above what training reaches, and too little to outweigh `slots.RULED_OUT`.
LARGEST_WEIGHT = 1000
LARGEST_BUDGET = 10_000
CURE = "Name a grpo.json or rubric.json that this version's `personaworlds study learning` wrote."

Weight = Annotated[float, Field(ge=-LARGEST_WEIGHT, le=LARGEST_WEIGHT)]


class OperationWeights(Section):
    add: Weight
    update: Weight
    delete: Weight
    nothing: Weight


class Policy(Section):
    memory_policy: Literal[1]
    """The version of the features."""
    embedder: str
    embedder_fingerprint: str
    budget: int = Field(ge=1, le=LARGEST_BUDGET)
    """The entries that it was trained to keep."""
    weights: dict[str, OperationWeights]

    @classmethod
    def of(cls, weights: Vectors, budget: int, embedder: Embedder) -> Self:
        names = [operation.name.lower() for operation in Operation]
        rows = [OperationWeights(**dict(zip(names, row, strict=True))) for row in weights.tolist()]
        made_with = {"embedder": embedder.name, "embedder_fingerprint": embedder.fingerprint}
        return cls(memory_policy=1, **made_with, budget=budget, weights=dict(zip(FEATURES, rows, strict=True)))

    @property
    def matrix(self) -> Vectors:
        """A row for each of `FEATURES`, and a column for each `Operation`."""
        return np.array([list(self.weights[name].model_dump().values()) for name in FEATURES], np.float32)

    def to_bytes(self) -> bytes:
        return self.model_dump_json(indent=1).encode() + b"\n"


def load_policy(file: str | None, embedder: Embedder) -> Policy:
    if not file:
        raise InputError(f"A learned memory needs --policy FILE. {CURE}")
    try:
        policy = Policy.model_validate_json(Location.of(file).read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except OSError:
        raise InputError(f"{file}: the policy is missing or cannot be read. {CURE}") from None
    except ValidationError as error:
        problem = error.errors()[0]
        place = one_line(".".join(map(str, problem["loc"]))) or "the file"
        raise InputError(f"{file} is not a policy ({place}: {problem['msg']}). {CURE}") from None
    if odd := sorted(set(FEATURES) ^ set(policy.weights)):
        problem_kind = "is missing" if odd[0] in FEATURES else "is no feature"
        raise InputError(f"{file} is not a policy (weights.{one_line(odd[0])} {problem_kind}). {CURE}")
    if policy.embedder_fingerprint != embedder.fingerprint:
        raise InputError(
            f"{file} was trained with the embedder {one_line(policy.embedder)}, whose vectors differ from those of "
            f"this run's, {embedder.name}. Name that one with --set embedder=NAME, or train again."
        )
    return policy
