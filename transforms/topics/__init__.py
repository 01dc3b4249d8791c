"""The topic model: learns and names the topics that all users share, and assigns items to them."""

from personaworlds.transforms.topics.assignment import assign_topics
from personaworlds.transforms.topics.embedder import Embedder
from personaworlds.transforms.topics.learning import SAMPLE_SIZE, learn_topics
from personaworlds.transforms.topics.model import TopicModel
from personaworlds.transforms.topics.taxonomy import load_taxonomy

__all__ = ["SAMPLE_SIZE", "Embedder", "TopicModel", "assign_topics", "learn_topics", "load_taxonomy"]
