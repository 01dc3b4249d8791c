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

# A writer ends a light line with an emoji. This is how often the speaker keeps it.
EMOJI_RATES = {"never": 0.0, "rarely": 0.2, "sometimes": 0.5, "often": 0.9}
EMOJI = r" ?[\p{Extended_Pictographic}\p{Emoji_Modifier}\x{FE0F}\x{200D}]+$"
PLAYFUL_EMOJI_FACTOR = 1.5

# What replaces a last full stop, and how often. On every line, "..." would read as a tic. Only a light line takes "!".
ENDINGS = {"bare": ("", 0.9), "eager": ("!", 0.7), "trailing": ("...", 0.15)}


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


def split_emoji(text: pl.Expr) -> list[pl.Expr]:
    """A line's `text` without its last emoji, and that `ornament`, or null."""
    return [text.str.replace(EMOJI, "").alias("text"), text.str.extract(EMOJI, 0).str.strip_chars().alias("ornament")]


def styles(lines: pl.DataFrame) -> pl.DataFrame:
    """By line (`key`, `ornament`, `register` and the traits): `lower`, `relaxed`, the `ending` that stands for a last
    full stop, and the `ornament` if it is kept. A line with no register is plain prose."""
    informal, light = (pl.col("register") != "careful").fill_null(False), pl.col("ornament").is_not_null()
    emoji_rate = pl.col("emoji").replace_strict(EMOJI_RATES, default=0.0, return_dtype=pl.Float64)
    emoji_rate *= pl.when(pl.col("register") == "playful").then(PLAYFUL_EMOJI_FACTOR).otherwise(1)
    with_emoji = informal & light & bernoulli(emoji_rate, "emoji", "key")
    endings = [pl.when(with_emoji).then(pl.lit(""))]
    for punctuation, (mark, rate) in ENDINGS.items():
        applies = informal & (pl.col("punctuation") == punctuation) & (light if mark == "!" else True)
        endings.append(pl.when(applies & (pl.col("ending_draw") < rate)).then(pl.lit(mark)))
    return lines.with_columns(ending_draw=keyed_random.uniform_expr("ending", "key")).select(
        lower=informal & pl.col("casing").eq_missing("lower"),
        relaxed=informal & pl.col("spelling").eq_missing("relaxed"),
        ending=pl.coalesce(*endings, pl.lit(".")),
        ornament=pl.when(with_emoji).then("ornament"),
    )


def with_endings(text: pl.Series, styles: pl.DataFrame) -> pl.Series:
    """The lines with their speakers' last marks and emoji."""
    rows = (text.str.ends_with(".") & ~text.str.ends_with("..") & (styles["ending"] != ".")).arg_true()
    text = text.scatter(rows, text[rows].str.strip_suffix(".") + styles["ending"][rows])
    rows = styles["ornament"].is_not_null().arg_true()
    return text.scatter(rows, text[rows] + " " + styles["ornament"][rows])
