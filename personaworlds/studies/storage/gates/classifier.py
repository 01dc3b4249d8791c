"""The gates that need no LLM: a logistic regression, fitted on other users. They differ only in their features."""

from dataclasses import dataclass
from typing import Protocol

from personaworlds.harness.history import Row
from personaworlds.studies.storage.gates.chat_encoder import ChatEncoder, EncodedChat
from personaworlds.studies.storage.gates.logistic import LogisticModel
from personaworlds.transforms.arrays import FloatArray


class FeatureExtractor(Protocol):
    def extract(self, chat: EncodedChat) -> FloatArray:
        """The features of one user's next chat. The extractor may keep state for the later ones."""


@dataclass(frozen=True)
class ClassifierGate:
    encoder: ChatEncoder
    extractor: FeatureExtractor
    classifier: LogisticModel
    threshold: float
    """In log odds."""

    def admits(self, chat: Row) -> bool:
        return bool(self.classifier.log_odds(self.extractor.extract(self.encoder.encode(chat))) >= self.threshold)
