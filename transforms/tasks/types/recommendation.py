"""Tasks that fill the feed. Every candidate item is one that the user has not seen yet, and really sees later."""

from datetime import timedelta

import polars as pl

from personaworlds.schemas.tables.tasks import Family, Shape
from personaworlds.schemas.vocabulary import Horizon, Signal, State
from personaworlds.transforms import keyed_random
from personaworlds.transforms.engagements.catalogue import main_topics
from personaworlds.transforms.tasks.as_of_index import AsOfIndex
from personaworlds.transforms.tasks.cases import cite, pair, pick
from personaworlds.transforms.tasks.context import TaskContext, is_active, is_like, is_withheld
from personaworlds.transforms.tasks.histories import WARM_UP
from personaworlds.transforms.tasks.task_type import task_type

GAINS = {Signal.EXPLICIT_POSITIVE: 2.0, Signal.IMPLICIT_POSITIVE: 1.0}
# A slate (the items to rank) has this many positives, each with a negative that others liked half to twice as often.
MIN_MATCHES, MAX_MATCHES, POPULARITY_RATIO = 3, 5, 2
# A slate is drawn from a window of at least this many new items, so that enough of them match.
WINDOW = 40
# Earlier engagements cited for the main topic of each item on a slate.
CITED_PER_TOPIC = 2

# Long enough after the comment to need memory, and not so long that the user would not mean it any more.
DIRECTIVE_AGES = timedelta(days=2), timedelta(days=60)
MIN_PER_TOPIC, MAX_PER_TOPIC = 2, 3


@task_type(6, Family.RECOMMENDATION, Shape.RANK, "positives and negatives on items of like popularity")
def feed_ranking(context: TaskContext) -> pl.DataFrame:
    """Rank items that the user later liked above ones they did not. Directed and forgotten topics stay out."""
    withheld = context.claim_topics.drop_nulls("withheld_from")
    excluded_topics = pl.concat(rows.select("user", "topic_id") for rows in (context["directives"], withheld))
    candidates = context.first_engagements.join(context.engagements_on(excluded_topics), on=["user", "seq"], how="anti")
    slates = _match_by_popularity(_windows(context, candidates))
    gains = pl.col("signal").replace_strict(GAINS, default=0.0)
    by_case = slates.sort("seq").group_by("user", "case", "asked_at")
    cases = context.with_cutoff(by_case.agg(choices="text", option_item_ids="item_id", gains=gains))
    topics = slates.join(main_topics(context.item_topics), on="item_id").join(cases.select("case", "cutoff"), on="case")
    cited = topics.select("case", seqs=context.topic_index.latest(topics, CITED_PER_TOPIC)).explode("seqs")
    return cases.join(cited.drop_nulls().group_by("case").agg("seqs"), on="case")


def _windows(context: TaskContext, items: pl.DataFrame) -> pl.DataFrame:
    """A sample of disjoint windows over each user's new items. Each is a case, asked at the window's start."""
    nth, positive = pl.int_range(pl.len()), pl.col("positive")
    later = items.sort("user", "seq").filter((nth >= WARM_UP * pl.len()).over("user"))
    of_rarer_signal = pl.min_horizontal(positive.cum_sum(), (~positive).cum_sum())
    window = pl.min_horizontal(nth // WINDOW, of_rarer_signal // MAX_MATCHES).over("user")
    return (
        later.with_columns(case=keyed_random.bits_expr("stretch", "user", window))
        .filter(pl.col("case").rank("dense").over("user") <= 2 * context.quota)
        .with_columns(asked_at=pl.col("ts").min().over("case"))
        .filter(pl.struct("case", "text").is_unique())
    )


def _match_by_popularity(items: pl.DataFrame) -> pl.DataFrame:
    """Pairs of items adjacent in popularity, with opposite signals. Popularity leaves out the user's own signal."""
    popularity, positive = pl.col("popularity"), pl.col("positive")
    draw = keyed_random.bits_expr("slate", "user", "seq")
    ranked = items.with_columns(popularity=pl.col("n_positive") - positive + 1, draw=draw)
    opposes_next = (pl.col("case") == pl.col("case").shift(-1)) & (positive != positive.shift(-1))
    matches_next = (opposes_next & (popularity.shift(-1) <= POPULARITY_RATIO * popularity)).fill_null(False)
    starts_match = pl.col("matches") & (pl.int_range(pl.len()).over(pl.col("matches").rle_id()) % 2 == 0)
    return (
        ranked.sort("case", "popularity", "n_events", "draw")
        .with_columns(matches=matches_next)
        .with_columns(match=pl.when(starts_match).then("draw"))
        .with_columns(pl.col("match").fill_null(pl.col("match").shift()))
        .filter(pl.col("match").rank("dense").over("case") <= MAX_MATCHES)
        .filter(pl.len().over("case") >= 2 * MIN_MATCHES)
    )


@task_type(7, Family.RECOMMENDATION, Shape.RANK, "an @ai comment, and new items on its topic days later")
def ai_directive(context: TaskContext) -> pl.DataFrame:
    """Days after "@ai more of this" or "less", rank as many items on that topic as on a distractor topic."""
    directives = context["directives"].join(context["events"].select("user", "seq", "ts"), on=["user", "seq"])
    directed = context.usable_claims.join(directives.select("claim_id", "seq", "ts", "direction"), on="claim_id")
    cases = pick(directed.filter((pl.col("asked_at") - pl.col("ts")).is_between(*DIRECTIVE_AGES)), "directive", "claim")

    index = _items_by_topic(context)
    distractors = context.distractors.join(cases, on="case", how="semi")
    first = _with_next_items(index, distractors).sort("nth").unique("case", keep="first")

    n = pl.min_horizontal(pl.col("items", "distractor_items").list.len())
    wanted = (pl.col("direction") == "more").cast(pl.Float64)
    slate = pl.concat_list(pl.col("items").list.head(n), pl.col("distractor_items").list.head(n))
    return (
        _with_next_items(index, cases)
        .join(first.select("case", distractor_items="items"), on="case")
        .with_columns(
            choices=slate.list.eval(pl.element().struct["text"]),
            option_item_ids=slate.list.eval(pl.element().struct["item_id"]),
            gains=pl.concat_list(wanted.repeat_by(n), (1 - wanted).repeat_by(n)),
            seqs=cite("seq"),
        )
        .filter(pl.col("choices").list.n_unique() == pl.col("choices").list.len())
    )


def _items_by_topic(context: TaskContext) -> AsOfIndex:
    """Indexes new items by user and topic. An item counts for a topic only if the user has no claim on its others."""
    claimed = context.claim_topics.select("user", "topic_id", claimed=True).unique()
    items = context.first_engagements.select("user", "seq", "item_id", "text").join(context.item_topics, on="item_id")
    items = items.join(claimed, on=["user", "topic_id"], how="left")
    unambiguous = items.filter(pl.col("claimed").count().over("user", "seq") == pl.col("claimed").is_not_null())
    return AsOfIndex(unambiguous.with_columns(item=pl.struct("item_id", "text")), "user", "topic_id")


def _with_next_items(index: AsOfIndex, rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.with_columns(items=index.following(rows, MAX_PER_TOPIC, "item"))
    return rows.filter(pl.col("items").list.len() >= MIN_PER_TOPIC)


@task_type(8, Family.RECOMMENDATION, Shape.CHOOSE, "a short-term like that faded while the log went on")
def short_term_intent(context: TaskContext) -> pl.DataFrame:
    """The same offer while a short-term interest lasts, and once it has faded for good."""
    interests = context.current_claims.filter(is_like, ~is_withheld, horizon=Horizon.SHORT_TERM)
    continues = context.support_index.following(interests, 1).list.len() > 0
    during = interests.filter(is_active, continues)
    faded = interests.filter(pl.col("state") == State.FADED, pl.col("valid_to").is_null())
    after = context.unrelated(faded, context.likes)
    pair_key = keyed_random.bits_expr("twin moments", "claim", pl.col("case").rank("ordinal").over("claim"))
    return pair(during.with_columns(case=pair_key), after.with_columns(case=pair_key, forbidden="topic"))
