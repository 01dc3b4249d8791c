"""Matches the topics and claims of two versions by content, since their ids hold only within a version."""

import polars as pl

from personaworlds.schemas.vocabulary import State

# Two topics match when at least half of their items, or of their terms, are shared (Dice's coefficient).
SAME_TOPIC = 0.5

SUBJECT = ("user_id", "kind", "trait", "about")
"""What a claim is about, whatever its polarity."""


def shared_members(old: pl.DataFrame, new: pl.DataFrame, member: str) -> pl.DataFrame:
    """Counts the members `n` that each `old` and `new` topic share, from two frames of `topic_id` and `member`.

    A row with one null id holds the size of the topic on its other side. The counts add up over partitions.
    """
    was, now = old.lazy().select(member, old="topic_id"), new.lazy().select(member, new="topic_id")
    pairs = pl.concat([was.join(now, on=member), was, now], how="diagonal")
    # An item on a dozen topics makes a gross of pairs, so they are counted as they come.
    return pairs.group_by("old", "new").agg(n=pl.len().cast(pl.Int64)).collect(engine="streaming")


def match_topics(old: pl.DataFrame, new: pl.DataFrame, shared_items: pl.DataFrame) -> dict[int, int]:
    """The new id of each old topic that has a match. Greedy and one-to-one, the most similar pairs first.

    A topic is also similar to its parents and children, so pairs with the same label go before all others.
    """
    terms = shared_members(_terms(old), _terms(new), "term")
    similarity = (
        pl.concat([_dice(shared_items), _dice(terms)])
        .group_by("old", "new")
        .agg(best=pl.col("dice").max(), total=pl.col("dice").sum())
        .filter(pl.col("best") >= SAME_TOPIC)
        .join(old.select("label", old="topic_id"), on="old")
        .join(new.select("label", new="topic_id"), on="new")
        .sort(pl.col("label") != pl.col("label_right"), -pl.col("total"), "old", "new")
    )
    matches: dict[int, int] = {}
    taken = set()
    for was, now in similarity.select("old", "new").iter_rows():
        if was not in matches and now not in taken:
            matches[was] = now
            taken.add(now)
    return matches


def stances(claims: pl.DataFrame, states: pl.DataFrame, renumbered: dict[int, int] | None = None) -> pl.DataFrame:
    """Each claim's `SUBJECT`, `polarity` and `statement`, and whether it is the `current` one on its subject.

    With `renumbered`, topics take the other version's ids; one that has none there takes an id that matches nothing.
    """
    topic = pl.element()
    if renumbered is not None:
        topic = topic.replace_strict(renumbered, default=-1 - topic, return_dtype=pl.Int64)
    topics = pl.col("topic_ids").list.eval(topic).list.sort().cast(pl.List(pl.String)).list.join(" ")
    lifetimes = states.group_by("claim_id").agg(
        since=pl.col("valid_from").min(), superseded=pl.col("state").sort_by("valid_from").last() == State.SUPERSEDED
    )
    return (
        claims.join(lifetimes, on="claim_id", how="left")
        # A habit has no topics, so its statement is its subject: only that tells a late rhythm from an early one.
        .with_columns(pl.col("trait").fill_null(""), about=pl.when(topics != "").then(topics).otherwise("statement"))
        .sort("superseded", "since", "claim_id", descending=[False, True, False], nulls_last=True)
        .select(*SUBJECT, pl.col("polarity").fill_null(""), "statement", current=pl.struct(SUBJECT).is_first_distinct())
    )


def claim_changes(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """`change` (`gained`, `lost`, `reversed`, `kept`), `user_id`, `was` and `now`, from two frames of `stances`."""
    old, new = old.rename({"statement": "was"}), new.rename({"statement": "now"})
    current = old.filter("current").join(new.filter("current"), on=SUBJECT)
    reversals = current.filter(pl.col("polarity") != pl.col("polarity_right"))
    old, new = (side.join(reversals, on=SUBJECT, how="anti") for side in (old, new))
    claim = (*SUBJECT, "polarity")
    changes = {
        "gained": new.join(old, on=claim, how="anti"),
        "lost": old.join(new, on=claim, how="anti"),
        "reversed": reversals,
        "kept": new.join(old, on=claim, how="semi"),
    }
    rows = pl.concat((frame.with_columns(change=pl.lit(name)) for name, frame in changes.items()), how="diagonal")
    return rows.select("change", "user_id", "was", "now").sort(pl.all())


def row_changes(old: pl.DataFrame, new: pl.DataFrame) -> dict[str, int]:
    """How many rows were `added` and `removed`, counting equal rows one by one."""
    signed = pl.concat([old.with_columns(sign=-1), new.with_columns(sign=1)])
    balance = signed.group_by(old.columns).agg(pl.col("sign").sum())["sign"].cast(pl.Int64)
    return {"added": int(balance.clip(0).sum()), "removed": int((-balance).clip(0).sum())}


def _terms(topics: pl.DataFrame) -> pl.DataFrame:
    terms = topics.select("topic_id", term=pl.concat_list("label", "terms")).explode("term")
    return terms.with_columns(pl.col("term").str.to_lowercase()).unique()


def _dice(shared: pl.DataFrame) -> pl.DataFrame:
    counts = shared.group_by("old", "new").agg(pl.col("n").sum())
    old_sizes = counts.filter(pl.col("new").is_null()).select("old", n_old="n")
    new_sizes = counts.filter(pl.col("old").is_null()).select("new", n_new="n")
    pairs = counts.drop_nulls().join(old_sizes, on="old").join(new_sizes, on="new")
    return pairs.select("old", "new", dice=2 * pl.col("n") / (pl.col("n_old") + pl.col("n_new")))
