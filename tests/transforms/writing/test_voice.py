import numpy as np
import polars as pl

from personaworlds.transforms import keyed_random
from personaworlds.transforms.writing.typesetting import typeset
from personaworlds.transforms.writing.voice import TRAITS, split_emoji, styles, voices, with_endings


def say(text, n=1, **voice):
    given = dict.fromkeys(TRAITS) | {"register": "natural"} | voice
    lines = pl.DataFrame({"key": keyed_random.bits("test", np.arange(n)), "text": text})
    lines = lines.with_columns(*split_emoji(pl.col("text")), **{k: pl.lit(v, pl.String) for k, v in given.items()})
    style = styles(lines)
    words = pl.Series([" ", lines["text"][0]])
    return set(with_endings(typeset(words, 2, np.ones(n, dtype=int), np.ones(n, dtype=int), style), style))


def test_respelling_changes_no_sentence():
    text = "I think I need to be honest with someone, by the way that I'm pleased because I don't know."
    assert say(text, spelling="relaxed") == {text.replace("'", "").replace("because", "bc")}


def test_only_a_light_line_gets_its_emoji_or_an_exclamation_mark():
    assert say("Done. 🤷‍♀️", 100, emoji="sometimes") == {"Done.", "Done 🤷‍♀️"}
    assert say("Done. 🎉", 100, emoji="never", punctuation="eager") == {"Done.", "Done!"}
    assert say("Gran died.", 100, emoji="often", punctuation="eager") == {"Gran died."}
    assert say("Done. 🎉", 100, emoji="often", casing="lower", register="careful") == {"Done."}


def test_voices_use_every_value_of_every_trait():
    drawn = voices(keyed_random.bits("test", np.arange(500)))
    assert {trait: set(drawn[trait]) for trait in TRAITS} == {trait: set(values) for trait, values in TRAITS.items()}
