"""Identifies the languages of a set of texts, and lists their function words."""

import tomllib
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

import polars as pl

from personaworlds.schemas.package_data import derived, read_text
from personaworlds.transforms.text.placeholders import PLACEHOLDER
from personaworlds.transforms.text.tags import HASH_SIGNS

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

ENGLISH = "en"
_UNKNOWN = "und"
# Gives a share to within about three points.
SAMPLE_TEXTS = 1000
# A language shows in a text's first sentence or two.
SAMPLE_CHARACTERS = 200
# A rarer language is left out: foreign titles and names give an English catalogue about 1% of one.
MIN_SHARE = 0.05
# Names and abbreviations are spread over many languages, none of which is likelier than all the others together.
MIN_PROBABILITY = 0.5
# Names and foreign titles make up to 13% of an English catalogue look foreign. Below this share the model, which takes
# half a second to load, is not asked.
MIN_FOREIGN_SHARE = 0.15

# A hashtag in ASCII is often run together, and English whatever the language around it.
_NOT_PROSE = rf"{PLACEHOLDER}|https?://\S+|@\w+|[{HASH_SIGNS}][a-zA-Z0-9_]+\b"


def language_sample(texts: pl.Series) -> pl.Series:
    """The distinct texts that `language_shares` reads. The sample of several parts' samples is that of the whole."""
    text = pl.col("text")
    rows = texts.cast(pl.String).to_frame("text").filter(text != "").select(text.str.head(SAMPLE_CHARACTERS)).unique()
    return rows.bottom_k(SAMPLE_TEXTS, by=[text.hash(), text])["text"].sort()


def language_shares(texts: pl.Series) -> dict[str, float]:
    """Each language's share of the distinct texts that have identifiable prose, by ISO 639-1 code, largest first.

    A language of under `MIN_SHARE` of the texts is left out, so a feed of bare hashtags has none.
    """
    sample = language_sample(texts)
    words = sample.str.replace_all(_NOT_PROSE, " ").str.to_lowercase().str.extract_all(r"[\p{L}\p{M}]{2,}").to_list()
    prose = [each for each in words if each]
    codes = [ENGLISH if _looks_english(each) else _UNKNOWN for each in prose]
    if codes.count(_UNKNOWN) > MIN_FOREIGN_SHARE * len(sample):
        identifier = _identifier()
        identified = (identifier.classify(" ".join(each))[0] for each in prose)
        codes = [guess if code == _UNKNOWN else code for code, guess in zip(identified, codes, strict=True)]
    counts = Counter(code for code in codes if code != _UNKNOWN)
    found = sorted((-count, code) for code, count in counts.items() if count >= MIN_SHARE * len(sample))
    total = sum(count for count, _ in found)
    return {code: count / total for count, code in found}


def function_words(languages: Iterable[str]) -> frozenset[str]:
    """The lower-case stop words of these languages, other than English. A language without a list adds none."""
    import stopwordsiso

    content = tomllib.loads(read_text(__package__, "content_words.toml"))
    return frozenset(
        word
        for code in set(languages) - {ENGLISH}
        for word in {word.lower() for word in stopwordsiso.stopwords(code)} - set(content.get(code, "").split())
    )


def _looks_english(words: list[str]) -> bool:
    """Whether most of the letters are in common English words, which the model often misses in a product's name."""
    common = _common_english()
    return sum(len(word) for word in words if word in common) * 2 >= sum(map(len, words))


@derived
def _common_english() -> frozenset[str]:
    from wordfreq import get_frequency_dict

    return frozenset(get_frequency_dict(ENGLISH, "small"))


def _identifier() -> "LanguageIdentifier":
    """It takes 90 MB and a build asks it once, so it is not kept."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True, min_confidence=MIN_PROBABILITY)
    # The longer codes are dialects, which would split the probability of Chinese, Arabic and English.
    identifier.set_languages(sorted({code for code in identifier.nb_classes if len(code) == 2}))
    return identifier
