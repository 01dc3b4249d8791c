"""The topic model: learns and names the topics that all users share, and assigns items to them.

`learning` has the steps in order. `terms` and `phrases` read the texts, `naming` and `judging` find the names,
`synonyms` and `broader` make topics at other scales, and `model` is what a release keeps.
"""

from personaworlds.transforms.topics.assignment import assign_topics
from personaworlds.transforms.topics.embedder import Embedder
from personaworlds.transforms.topics.learning import SAMPLE_SIZE, LogSample, fixed_texts, learn_topics
from personaworlds.transforms.topics.model import TopicModel
from personaworlds.transforms.topics.taxonomy import load_taxonomy

__all__ = [
    "SAMPLE_SIZE",
    "Embedder",
    "LogSample",
    "TopicModel",
    "assign_topics",
    "fixed_texts",
    "learn_topics",
    "load_taxonomy",
]
