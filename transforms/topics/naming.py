"""Names a topic after a term, in the words that a person would use for this kind of item, or declines to."""

import re
from dataclasses import dataclass
from functools import cache

import polars as pl

from personaworlds.transforms.text.languages import ENGLISH
from personaworlds.transforms.text.spacing import UNSPACED
from personaworlds.transforms.topics.atlas import spellings_by_term
from personaworlds.transforms.topics.kinds import ItemKind
from personaworlds.transforms.topics.labels import combined_label, title_label
from personaworlds.transforms.topics.phrases import Usage
from personaworlds.transforms.topics.spelling import spell, usual_forms
from personaworlds.transforms.topics.terms import Source, word_list
from personaworlds.transforms.topics.word_classes import Word, WordClass, look_up_words, plural

# What holds for the first share of a phrase's uses is its nature, and what holds for less than the second is not.
MOSTLY, SELDOM = 0.7, 0.25
# A phrase names goods if it is their head this often. Its compounds account for most of its other uses.
HEAD_SHARE = 0.5
# A phrase from fewer different texts is a piece of those texts. A theme, as "Christmas" is of goods, needs more.
LEAST_TEXTS, LEAST_THEME_TEXTS = 3, 8
# A person is public, as an author or a singer is, if this many users saw items that name them.
PUBLIC_USERS = 20
# In a language whose word classes are not known, this many of the commonest words are taken to be vague.
COMMON_WORDS = 500

NAMES = dict.fromkeys(("term", "phrase", "label"), pl.String) | dict.fromkeys(
    ("is_thing", "is_name", "is_person"), pl.Boolean
)


def name_terms(terms: pl.DataFrame, texts: pl.Series, kind: ItemKind, language: str) -> pl.DataFrame:
    """`NAMES` for the whole phrases and given terms: how each is written, and its `label` if it makes a good name.

    `terms` has `term`, `source`, `given_form`, `n_texts`, `n_users`, and the columns of `describe_phrases`.
    """
    terms = usual_forms(terms.filter((pl.col("source") != Source.PHRASE) | _is_whole(kind)), texts, language)
    lexicon, rows = look_up_words(terms["form"]), []
    for term in terms.iter_rows(named=True):
        source, form = Source(term["source"]), term["form"]
        if source == Source.CATEGORY:
            rows.append((term["term"], form, form.rpartition(" > ")[2], False, True, False))
        elif source == Source.TITLE:
            rows.append((term["term"], form, title_label(form), False, True, False))
        elif source == Source.DECADE:
            rows.append((term["term"], form, combined_label([form], kind) if kind.titles else None, False, True, False))
        elif words := [lexicon[word] for word in form.lower().split()]:
            usage = Usage(*(term[share] or 0 for share in Usage._fields))
            written = spell(term["term"], form, words, source, usage, kind, language)
            phrase = _Phrase(written, words, source == Source.TAG, usage, term["n_texts"], kind, language)
            is_person = phrase.names_a_person and term["term"] not in spellings_by_term()
            is_private = is_person and not (phrase.may_be_public and term["n_users"] >= PUBLIC_USERS)
            label = None if is_private or not phrase.is_readable else phrase.label()
            # The maker of a work, or a product's name, is public by being in the catalogue.
            needs_renown = is_person and not (kind.titles or kind.things)
            rows.append((term["term"], written, label, phrase.is_thing, phrase.is_name, needs_renown))
    return pl.DataFrame(rows, NAMES, orient="row")


def _is_whole(kind: ItemKind) -> pl.Expr:
    """A phrase is whole if it fills a field, or stands free in several texts. In a title it must name a series."""
    is_free = (pl.col("fragment") < MOSTLY) & (pl.col("bound") < MOSTLY) & (pl.col("n_texts") >= LEAST_TEXTS)
    if kind.titles:
        is_free &= (pl.col("opens") + pl.col("alone") >= MOSTLY) & (pl.col("pauses") >= 0.5)
    return is_free | (pl.col("fills") >= SELDOM)


@dataclass(frozen=True)
class _Phrase:
    written: str
    words: list[Word]
    is_tag: bool
    usage: Usage
    n_texts: int
    kind: ItemKind
    language: str

    @property
    def is_name(self) -> bool:
        return self.written[0].isupper() and not self.written.split()[-1].islower()

    @property
    def is_thing(self) -> bool:
        """Whether it says what the items are, as "cake stands" does of goods and "Christmas" does not."""
        last = self.words[-1]
        if not self.kind.things or (self.kind.always_noun and not last.is_plural and self.usage.is_counted < 0.5):
            return False
        return self.usage.is_head >= HEAD_SHARE or (self.is_tag and last.is_plural)

    @property
    def is_readable(self) -> bool:
        """Not a vague word, an abbreviation or a code."""
        if all(
            word.word_class == WordClass.NUMBER or word.word.rpartition("-")[2] in _vague(self.language)
            for word in self.words
        ):
            return False
        if self.language == ENGLISH and self.usage.shouts > 0.5:
            is_amid_garble = self.usage.amid_garble >= MOSTLY and self.n_texts < LEAST_THEME_TEXTS
            return not is_amid_garble and not any(word.is_garbled for word in self.words)
        return self.is_tag or sum(map(str.isalpha, self.written)) >= 2

    @property
    def names_a_person(self) -> bool:
        """A work's title may be a character's name, and a word that prose writes in lower case is no name."""
        is_plain_word = self.written.islower() and (self.usage.shows_case or self.kind.things)
        if is_plain_word or (self.kind.titles and not self.is_tag) or self.words[0].word in word_list("before_places"):
            return False
        # "Grace" and "Mark" are also words, so in a longer phrase they need their capital.
        capitals = [each[0].isupper() or len(self.words) == 1 for each in self.written.split()]
        has_first_name = any(
            word.is_given and (word.is_person or capital) for word, capital in zip(self.words, capitals, strict=False)
        )
        return has_first_name or (self.is_name and self.words[-1].is_person)

    @property
    def may_be_public(self) -> bool:
        """Not a first name on its own, nor "baby Oliver", unless it is an artist's or names goods."""
        if self.kind.titles or (self.kind.things and len(self.words) > 1):
            return True
        return self.is_name and (self.words[0].is_given == (len(self.words) > 1)) and not self.usage.has_function

    def label(self) -> str | None:
        if self.language != ENGLISH:
            # Without word classes, only tags, names and single words are safe. Unspaced scripts join their words.
            joined = re.sub(f"(?<={UNSPACED}) (?={UNSPACED})", "", self.written)
            return joined if self.is_tag or self.is_name or (" " not in joined and not self.kind.titles) else None
        if self.kind.titles:
            is_series = (
                len(self.words) > 1
                or self.usage.fills >= SELDOM
                or (
                    self.usage.opens >= SELDOM
                    and (self.words[0].word_class == WordClass.NAME or self.usage.alone >= SELDOM)
                )
            )
            return combined_label([self.written], self.kind) if self.is_tag or is_series else None
        if self.kind.things and not self.is_thing:
            return combined_label([self._as_modifier()], self.kind) if self._is_theme() else None
        if (not self.is_tag or self.usage.shouts > 0.5) and not self._is_noun_phrase():
            return None
        if self.written[0].isupper() and not self.kind.things and self.usage.after_the >= self.usage.closes / 3 > 0:
            return f"the {self.written}"
        # One is into "excavators", not "excavator". A tag of several words may be a name.
        *modifiers, head = self.written.split()
        if self.is_name or (self.is_tag and modifiers):
            return self.written
        return " ".join([*modifiers, plural(head, self.is_thing or self.usage.is_counted >= SELDOM / 2)])

    @property
    def _is_piece(self) -> bool:
        """A common word that is mostly met in one phrase, as "hand" in "hand luggage"; or "Lake", in many names."""
        if self.words[-1].word_class == WordClass.NAME or self.written.isupper() or self.usage.fills >= SELDOM:
            return False
        return (len(self.words) == 1 and self.usage.fragment > 0.5) or (self.is_name and self.usage.bound >= SELDOM)

    def _is_noun_phrase(self) -> bool:
        if self._is_piece and self.written not in spellings_by_term().values():
            return False
        if self.is_name and (len(self.words) > 1 or (self.written.isupper() and self.usage.closes >= SELDOM)):
            return True
        if self.usage.fills >= SELDOM and self.words[-1].word_class != WordClass.VERB:
            return not any(word.word in word_list("function") for word in self.words if word.word not in ("and", "of"))
        is_compound = self.is_thing and len(self.words) == 2
        nouns = (WordClass.NOUN, WordClass.VERB if is_compound else WordClass.NAME)
        is_used_as_noun = (
            self.is_thing
            or self.written in word_list("activities")
            or (self.usage.closes >= SELDOM and (self.is_name or self.usage.as_verb < SELDOM))
        )
        return self._has_plain_modifiers() and self.words[-1].word_class in nouns and is_used_as_noun

    def _is_theme(self) -> bool:
        """A theme spans several things. "Bread" in a shop that sells only bread bins does not."""
        if self.is_tag and (len(self.words) == 1 or self.usage.shouts < 0.5):
            return True
        if self.written in word_list("themes") or (self.kind.always_noun and self.usage.is_head >= HEAD_SHARE):
            return self._has_plain_modifiers()
        last, is_varied = self.words[-1], self.usage.fragment < 0.5 and self.n_texts >= LEAST_THEME_TEXTS
        is_adjective = last.word_class == WordClass.MODIFIER
        is_subject = last.word_class in (WordClass.NOUN, WordClass.NAME) or (is_adjective and self.written[0].isupper())
        if len(self.words) == 1:
            return is_varied and is_subject
        has_quality = any(word.word in word_list("qualities") for word in self.words)
        return (
            is_varied
            and is_subject
            and self._has_plain_modifiers()
            and not has_quality
            and self.usage.spans_head < SELDOM
        )

    def _has_plain_modifiers(self) -> bool:
        plain = (WordClass.NOUN, WordClass.NAME, WordClass.MODIFIER)
        return not self.usage.has_function and all(word.word_class in plain for word in self.words[:-1])

    def _as_modifier(self) -> str:
        """As in "skull items" and "children's items"."""
        if re.search(r"(child|children|men)s$", self.written):
            return self.written[:-1] + "'s"
        return re.sub(r"(?<![siu])(?<![ohxi]e)s$", "", self.written) if self.words[-1].is_plural else self.written


@cache
def _vague(language: str) -> frozenset[str]:
    words, common = word_list("vague") + word_list("qualities") + word_list("generic"), []
    if language != ENGLISH:
        from wordfreq import available_languages, top_n_list

        common = top_n_list(language, COMMON_WORDS) if language in available_languages() else []
    return frozenset([*words, *(f"{word}s" for word in words), *(f"{word[:-1]}ies" for word in words), *common])
