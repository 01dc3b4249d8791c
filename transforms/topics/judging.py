"""Has the sentence model read some of each topic's texts, and drops the names that are not what the texts are about."""

import numpy as np
import polars as pl

from personaworlds.transforms.topics.drafts import Draft, members
from personaworlds.transforms.topics.embedder import Embedder, Vectors, unit
from personaworlds.transforms.topics.terms import Source
from personaworlds.transforms.topics.vocabulary import Vocabulary

# A phrase is judged on this many texts. A tag or a name, which only needs a category, on one fewer.
TEXTS_PER_TOPIC = 3
# A phrase's salience is its cosine with its texts, less half of that with all texts. Below this it is incidental.
LEAST_SALIENCE = 0.3
# With this few topics, what their texts share is as much their own as the log's.
FEW_TOPICS = 10
# The cosine of a famous name with its field, such as pop music. A private name seldom passes 0.35 with any.
LEAST_RENOWN = 0.42
# The cosine of two words for one thing. Siblings, such as "beef" and "pork", stay below it.
SAME_MEANING = 0.86


def judge(drafts: list[Draft], vocabulary: Vocabulary, texts: pl.Series, embedder: Embedder) -> list[Draft]:
    """The drafts that pass, each with its `meaning`. Tags and names are never incidental."""
    # The synonyms of a group say more than three of its texts would.
    groups, singles = (
        [draft for draft in drafts if (len(draft.phrases) > 1) == is_group] for is_group in (True, False)
    )
    for draft, meaning in zip(groups, embedder.encode([", ".join(draft.phrases) for draft in groups]), strict=True):
        draft.meaning = meaning
    if not singles:
        return drafts
    names, samples = embedder.encode([draft.phrases[0] for draft in singles]), _sample_texts(singles, vocabulary, texts)
    read = embedder.encode([text for sample in samples for text in sample])
    means = np.array(
        [each.mean(axis=0) for each in np.split(read, np.cumsum([len(sample) for sample in samples])[:-1])]
    )
    distinctive = means - means.sum(axis=0) / (len(means) + FEW_TOPICS) / 2
    for draft, meaning in zip(singles, unit(names + unit(distinctive)), strict=True):
        draft.meaning = meaning
    incidental = {
        draft
        for draft, salience in zip(singles, np.einsum("ij,ij->i", names, distinctive), strict=True)
        if salience < LEAST_SALIENCE and _is_judged(draft)
    }
    if embedder.sentence_model is None:
        return drafts
    passed = [place for place, draft in enumerate(singles) if draft not in incidental]
    same = _same_meaning([singles[place] for place in passed], names[passed])
    for second, first in same.items():
        first.votes |= {term: vote for term, vote in second.votes.items() if term not in first.votes}
    return [draft for draft in drafts if draft not in incidental and draft not in same]


def _same_meaning(drafts: list[Draft], names: Vectors) -> dict[Draft, Draft]:
    """For each word that means what a commoner one does, as "baggage" does "luggage", or that abbreviates a name."""
    is_word = np.array([draft.label.isalpha() and draft.label.islower() for draft in drafts], dtype=bool)
    alike = np.tril((names @ names.T).round(3) >= SAME_MEANING, -1) & is_word & is_word[:, None]
    initials = ["".join(word[0] for word in draft.phrases[0].split()) for draft in drafts]
    for short, draft in enumerate(drafts):
        if len(draft.phrases[0]) > 2 and draft.phrases[0].isupper() and draft.phrases[0] in initials:
            alike[short, initials.index(draft.phrases[0])] = True
    alike[:, alike.any(axis=1)] = False
    return {drafts[second]: drafts[alike[second].argmax()] for second in np.flatnonzero(alike.any(axis=1))}


def without_unknown_people(drafts: list[Draft], subjects: Vectors, embedder: Embedder) -> list[Draft]:
    """Keeps a person's name only if the sentence model knows it: the name alone means one of the `subjects`."""
    people = [draft for draft in drafts if draft.is_person]
    is_known = (
        (embedder.encode([draft.phrases[0] for draft in people]) @ subjects.T).max(axis=1) >= LEAST_RENOWN
        if people
        else []
    )
    unknown = {draft for draft, known in zip(people, is_known, strict=True) if not known or not embedder.sentence_model}
    return [draft for draft in drafts if draft not in unknown]


def _sample_texts(drafts: list[Draft], vocabulary: Vocabulary, texts: pl.Series) -> list[list[str]]:
    """Different texts of each topic. Short ones that are on many topics come first, so that few need to be read."""
    items = members(drafts, vocabulary).tocoo()
    worth = np.bincount(items.row, minlength=len(texts)) / (texts.str.len_chars().to_numpy() + 20)
    placed = pl.DataFrame({"topic": items.col, "text": texts.gather(items.row), "worth": worth[items.row]})
    best = pl.col("text").sort_by("worth", "text", descending=True).unique(maintain_order=True).head(TEXTS_PER_TOPIC)
    samples = placed.group_by("topic").agg(best).sort("topic")["text"].to_list()
    return [sample[: TEXTS_PER_TOPIC - (not _is_judged(draft))] for draft, sample in zip(drafts, samples, strict=True)]


def _is_judged(draft: Draft) -> bool:
    return draft.source == Source.PHRASE and not draft.is_name
