"""How varied a release's generated text is, and what its chats leak: `python -m benchmarks.variety RELEASE`.

Everything is measured from the published tables, without the grammar.
"""

import sys

import polars as pl
from scipy.stats import mannwhitneyu

from personaworlds import Release, open_release
from personaworlds.transforms.text.tags import HASHTAG
from personaworlds.transforms.text.tokenizer import tokenize_expr
from personaworlds.transforms.writing.grammar.mentions import mention

EVENT = ["user_id", "seq"]
TRAITS = ("name", "job", "education", "home_city", "tone", "punctuation", "emoji")
MEMORY_BUDGET = 100


def user_turns(release: Release) -> pl.DataFrame:
    """The generated turns of users, each with its `pattern`: no slot value, case, punctuation or emoji."""
    turns = release.polars("messages").filter(origin="generated", speaker="user")
    names = pl.concat([release.polars(table)["name"] for table in ("users", "contacts", "companions")])
    values = pl.concat(
        [
            names.str.split(" ").explode(),
            release.polars("topics")["label"],
            release.polars("stays")["city"],
            release.polars("facts")["value"],
            release.polars("episodes")["cue"],
            *mention(release.polars("items").with_columns(sensitive=False)),
        ]
    )
    longest_first = sorted(set(_words(values.drop_nulls())) - {"  "}, key=lambda value: (-len(value), value))
    masked = _words(turns["text"].str.replace_all(rf"{HASHTAG}|\d+", "_")).str.replace_many(
        longest_first, [" _ "], leftmost=True
    )
    return turns.with_columns(pattern=masked.str.replace_all(r"[ _]*_[ _]*", " _ ").str.strip_chars())


def _words(texts: pl.Series) -> pl.Series:
    """Lower-case words with a space of their own on each side, so that only whole words match."""
    return " " + tokenize_expr(texts.str.to_lowercase().str.replace_all("'", "")).list.join("  ") + " "


def commonest_share(values: pl.Series) -> float:
    return values.value_counts(normalize=True)["proportion"].to_numpy().max()


def variety(release: Release) -> dict[str, float]:
    turns = user_turns(release)
    in_chats = turns.join(release.polars("chats"), on=EVENT, how="semi")
    people = release.polars("profiles").join(release.polars("users"), on="user_id")
    return {
        "generated user turns": len(turns),
        "share that is distinct": turns["text"].n_unique() / len(turns),
        "masked patterns": turns["pattern"].n_unique(),
        "share of the commonest pattern": commonest_share(turns["pattern"]),
        "share of chat turns whose pattern the same user has used before": (
            1 - in_chats.n_unique(["user_id", "pattern"]) / len(in_chats)
        ),
        "share of users with the commonest value of any trait": max(commonest_share(people[t]) for t in TRAITS),
    }


def project_leakage(release: Release) -> dict[str, float]:
    """The area under the ROC curve for telling a project's chat from a one-off; 0.5 is chance."""
    said = release.polars("messages").sort(*EVENT, "turn").group_by(EVENT, maintain_order=True)
    chats = (
        release.polars("chats")
        .drop_nulls("area")
        .join(said.agg(turns=pl.len(), characters=pl.col("text").str.len_chars().sum(), first=pl.first("text")), EVENT)
        .with_columns(
            project=pl.col("project_id").is_not_null(),
            opener=tokenize_expr(pl.col("first").str.to_lowercase()).list.head(3).list.join(" "),
            held_out=pl.col("user_id").rank("dense") % 2 == 0,
        )
    )
    rates = chats.filter(~pl.col("held_out")).group_by("opener").agg(rate=pl.col("project").mean())
    guessed = chats.filter("held_out").join(rates, on="opener")
    return {
        "AUC of turns": _auc(chats, "turns"),
        "AUC of characters": _auc(chats, "characters"),
        "AUC of the first three words, learned on other users": _auc(guessed, "rate"),
    }


def _auc(chats: pl.DataFrame, score: str) -> float:
    projects, one_offs = chats.filter("project")[score], chats.filter(~pl.col("project"))[score]
    return mannwhitneyu(projects, one_offs).statistic / (len(projects) * len(one_offs))


def memory_load(release: Release) -> dict[str, float]:
    facts = release.polars("facts")
    per_user = facts.group_by("user_id").agg(all=pl.len(), kept=pl.col("worth_keeping").sum())
    evicted = pl.col("valid_from").shift(-MEMORY_BUDGET).over("user_id")
    lost = (evicted < pl.col("valid_to")).fill_null(evicted.is_not_null())
    needed = facts.sort("user_id", "seq", "fact_id").with_columns(lost=lost).filter("worth_keeping")
    lost_share = needed["lost"].to_numpy().mean()
    return {
        "chats per user": len(release.polars("chats")) / len(per_user),
        "facts per user": len(facts) / len(per_user),
        "share of facts worth keeping": facts["worth_keeping"].to_numpy().mean(),
        f"share of users with over {MEMORY_BUDGET} facts": (per_user["all"] > MEMORY_BUDGET).to_numpy().mean(),
        f"share of facts worth keeping that leave the last {MEMORY_BUDGET} while needed": lost_share,
    }


if __name__ == "__main__":
    opened = open_release(sys.argv[1])
    for name, figure in (variety(opened) | project_leakage(opened) | memory_load(opened)).items():
        print(f"{figure:10.5g}  {name}")
