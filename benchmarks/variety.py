"""How varied a release's generated text is, and what its chats leak: `python -m benchmarks.variety RELEASE`.

Everything is measured from the published tables, without the library of scripts.
"""

import sys

import polars as pl
from scipy.stats import mannwhitneyu

from personaworlds import Release, open_release

EVENT = ["user_id", "seq"]
RUN = 6


def _words(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.replace_all("'", "").str.extract_all(r"[\p{L}\d]+")


def _chat_turns(release: Release) -> pl.DataFrame:
    turns = release.polars("messages").filter(origin="generated").join(release.polars("chats"), on=EVENT, how="semi")
    return turns.join(release.polars("users").select("user_id", "split"), on="user_id")


def stories(release: Release) -> dict[str, float]:
    steps = release.polars("storylines").join(release.polars("events"), on=EVENT)
    wide = steps.group_by("user_id", "storyline_id").agg(pl.n_unique("platform")).filter(pl.col("platform") >= 3)
    n_users = len(release.polars("users"))
    return {
        "share of users with a storyline on three platforms or more": wide["user_id"].n_unique() / n_users,
        "such storylines per user": len(wide) / n_users,
    }


def repetition(release: Release) -> dict[str, float]:
    turns = _chat_turns(release).with_columns(words=_words(pl.col("text")))
    starts = turns.with_columns(start=pl.int_ranges(pl.col("words").list.len().cast(pl.Int64) - RUN + 1))
    runs = starts.select(*EVENT, "words", "start").explode("start").drop_nulls("start")
    runs = runs.select(*EVENT, run=pl.col("words").list.slice("start", RUN).list.join(" ")).unique()
    answers = turns.filter(pl.col("words").list.len() >= RUN, speaker="assistant")
    test, train = (answers.filter(split=split)["words"].list.join(" ") for split in ("test", "train"))
    return {
        "share of chats with the commonest run of six words": runs["run"].unique_counts().max() / turns.n_unique(EVENT),
        "share of test users' assistant turns that a train user has": test.is_in(train.implode()).mean(),
        "share of assistant turns that the same user has had before": 1
        - answers.n_unique(["user_id", "text"]) / len(answers),
    }


def length_leak(release: Release) -> dict[str, float]:
    """Areas under the ROC curve for telling chats apart by their characters; 0.5 is chance."""
    sizes = _chat_turns(release).group_by(EVENT).agg(size=pl.col("text").str.len_chars().sum())
    chats = release.polars("chats").join(sizes, on=EVENT)
    return {
        "AUC of length, for a project against a one-off": _auc(
            chats.drop_nulls("area"), pl.col("project_id").is_not_null()
        ),
        "AUC of length, for a chat worth keeping": _auc(chats, pl.col("worth_keeping")),
    }


def _auc(chats: pl.DataFrame, label: pl.Expr) -> float:
    positive, negative = chats.filter(label)["size"], chats.filter(~label)["size"]
    return mannwhitneyu(positive, negative).statistic / (len(positive) * len(negative))


def memory_load(release: Release) -> dict[str, float]:
    facts, n_users = release.polars("facts"), len(release.polars("users"))
    return {
        "chats per user": len(release.polars("chats")) / n_users,
        "facts per user": len(facts) / n_users,
        "share of facts worth keeping": facts["worth_keeping"].to_numpy().mean(),
    }


if __name__ == "__main__":
    opened = open_release(sys.argv[1])
    for measure in (stories, repetition, length_leak, memory_load):
        for name, figure in measure(opened).items():
            print(f"{figure:10.4g}  {name}")
