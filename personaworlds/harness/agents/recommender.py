"""A standard content-based recommender, which shows what the rankings can attain."""

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from personaworlds.harness.agents.baselines import answer_by_value
from personaworlds.harness.history import Row
from personaworlds.harness.terms import terms_of_each
from personaworlds.schemas.platforms import CHAT_PLATFORMS
from personaworlds.schemas.tables.tasks import Shape
from personaworlds.schemas.vocabulary import POSITIVE


class RecommenderAgent:
    """Ranks by a logistic regression of the user's signals on the TF-IDF of their items. It guesses at other tasks."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.liked: list[bool] = []

    def observe(self, event: Row) -> None:
        if event["signal"] and event["text"] and event["platform"] not in CHAT_PLATFORMS:
            self.texts.append(event["text"])
            self.liked.append(event["signal"] in POSITIVE)

    def answer(self, question: Row) -> Row:
        options = question["options"]
        can_learn = question["shape"] == Shape.RANK and len(set(self.liked)) > 1
        terms = terms_of_each([*self.texts, *options]) if can_learn else []
        if not any(terms):
            return answer_by_value(question, [0] * len(options))
        features = TfidfVectorizer(analyzer=list).fit_transform(terms)
        model = LogisticRegression().fit(features[: len(self.texts)], self.liked)
        return answer_by_value(question, model.decision_function(features[len(self.texts) :]).tolist())
