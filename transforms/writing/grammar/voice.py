"""How a person types: invented traits, a register for each platform, and what they do to one line."""

import polars as pl
from numpy.typing import ArrayLike

from personaworlds.transforms import keyed_random
from personaworlds.transforms.random_choice import bernoulli, weighted_choice

# Each trait's values and their shares. None of three or more values reaches 40%, so no voice dominates.
TRAITS = {
    "tone": {"plain": 0.24, "casual": 0.26, "bubbly": 0.18, "dry": 0.16, "formal": 0.16},
    "casing": {"standard": 0.62, "lower": 0.38},
    "punctuation": {"full": 0.29, "bare": 0.29, "eager": 0.23, "trailing": 0.19},
    "spelling": {"standard": 0.6, "relaxed": 0.4},
    "emoji": {"never": 0.28, "rarely": 0.27, "sometimes": 0.25, "often": 0.2},
}
# How freely a person writes. A careful register suspends their casing, spelling, punctuation and emoji.
REGISTERS = {"careful": 0.2, "natural": 0.55, "playful": 0.25}

EMOJI_RATES = {"never": 0.0, "rarely": 0.04, "sometimes": 0.12, "often": 0.3}
PLAYFUL_EMOJI_FACTOR = 2

# What replaces a last full stop, and how often. On every line, "!" or "..." would read as a tic.
ENDINGS = {"bare": ("", 0.9), "eager": ("!", 0.4), "trailing": ("...", 0.25)}


def voices(user_seed: ArrayLike) -> pl.DataFrame:
    """A writing voice for each speaker. Formal people keep their capitals and apostrophes."""
    drawn = pl.DataFrame({trait: weighted_choice(shares, trait, user_seed) for trait, shares in TRAITS.items()})
    return drawn.with_columns(
        pl.when(pl.col("tone") == "formal").then(pl.lit("standard")).otherwise(trait).alias(trait)
        for trait in ("casing", "spelling")
    )


def registers(user_seed: ArrayLike, platform: str) -> pl.Series:
    """The register in which each speaker writes on a platform."""
    return weighted_choice(REGISTERS, f"manner on {platform}", user_seed)


def styles(lines: pl.DataFrame) -> pl.DataFrame:
    """By line: `lower`, `relaxed`, `with_emoji`, and the `ending` that stands for a last full stop."""
    informal = pl.col("register").ne_missing("careful")
    light = informal & ~pl.col("serious").fill_null(False)
    emoji_rate = pl.col("emoji").replace_strict(EMOJI_RATES, default=0.0, return_dtype=pl.Float64)
    emoji_rate *= pl.when(pl.col("register") == "playful").then(PLAYFUL_EMOJI_FACTOR).otherwise(1)
    with_emoji = light & bernoulli(emoji_rate, "emoji", "key")
    endings = [pl.when(with_emoji).then(pl.lit(""))]
    for punctuation, (mark, rate) in ENDINGS.items():
        applies = (light if mark == "!" else informal) & (pl.col("punctuation") == punctuation)
        endings.append(pl.when(applies & (pl.col("ending_draw") < rate)).then(pl.lit(mark)))
    return lines.with_columns(ending_draw=keyed_random.uniform_expr("ending", "key")).select(
        lower=informal & pl.col("casing").eq_missing("lower"),
        relaxed=informal & pl.col("spelling").eq_missing("relaxed"),
        with_emoji=with_emoji,
        ending=pl.coalesce(*endings, pl.lit(".")),
    )
