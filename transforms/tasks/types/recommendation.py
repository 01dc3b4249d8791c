"""Tasks that fill the feed. Every candidate item is one that the user has not seen yet, and really sees later."""

from datetime import timedelta

import polars as pl

from personaworlds.schemas.tables.tasks import Family, Shape
from personaworlds.schemas.vocabulary import Kind, Relation, Signal
from personaworlds.transforms import keyed_random
from personaworlds.transforms.engagements.catalogue import main_topics
from personaworlds.transforms.tasks.as_of_index import AsOfIndex
from personaworlds.transforms.tasks.cases import cite, letters, pick
from personaworlds.transforms.tasks.context import TaskContext, is_like
from personaworlds.transforms.tasks.histories import WARM_UP
from personaworlds.transforms.tasks.task_type import task_type

GAINS = {Signal.EXPLICIT_POSITIVE: 2.0, Signal.IMPLICIT_POSITIVE: 1.0}
# A slate (the items to rank) has this many items from each end of a window of new items.
PER_END, WINDOW = 4, 60
# A window keeps this middle share of its items by what other users made of them, which then tells little.
MIDDLE_SHARE = 0.6
# A topic's rate of positives is shrunk towards the user's own by this many events.
PRIOR_EVENTS = 4
# Earlier engagements cited for the main topic of each item on a slate.
CITED_PER_TOPIC = 2

# Long enough after the comment to need memory, and not so long that the user would not mean it any more.
DIRECTIVE_AGES = timedelta(days=2), timedelta(days=60)
MIN_PER_TOPIC, MAX_PER_TOPIC = 2, 3


@task_type(6, Family.RECOMMENDATION, Shape.RANK, "positives and negatives on topics that they have met before")
def feed_ranking(context: TaskContext) -> pl.DataFrame:
    """Rank items that the user later liked above ones they did not. Directed and forgotten topics stay out."""
    withheld = context.claim_topics.drop_nulls("withheld_from")
    excluded_topics = pl.concat(rows.select("user", "topic_id") for rows in (context["directives"], withheld))
    candidates = context.first_engagements.join(context.engagements_on(excluded_topics), on=["user", "seq"], how="anti")
    slates = _ends_by_past(context, _one_per_topic(context, _of_middling_appeal(_windows(context, candidates))))
    gains = pl.col("signal").replace_strict(GAINS, default=0.0)
    by_case = slates.sort("seq").group_by("user", "case", "asked_at")
    cases = context.with_cutoff(by_case.agg(choices="text", option_item_ids="item_id", gains=gains))
    topics = slates.join(main_topics(context.item_topics), on="item_id").join(cases.select("case", "cutoff"), on="case")
    cited = topics.select("case", seqs=context.topic_index.latest(topics, CITED_PER_TOPIC)).explode("seqs")
    has_both = (pl.col("gains").list.min() == 0) & (pl.col("gains").list.max() > 0)
    return cases.filter(has_both).join(cited.drop_nulls().group_by("case").agg("seqs"), on="case")


def _windows(context: TaskContext, items: pl.DataFrame) -> pl.DataFrame:
    """A sample of disjoint windows over each user's new items. Each is a case, asked at the window's start."""
    nth = pl.int_range(pl.len())
    later = items.sort("user", "seq").filter((nth >= WARM_UP * pl.len()).over("user"))
    window = (nth // WINDOW).over("user")
    return (
        later.with_columns(case=keyed_random.bits_expr("stretch", "user", window))
        .filter(pl.col("case").rank("dense").over("user") <= 2 * context.quota)
        .with_columns(asked_at=pl.col("ts").min().over("case"))
        .filter(pl.struct("case", "text").is_unique())
    )


def _of_middling_appeal(items: pl.DataFrame) -> pl.DataFrame:
    """Appeal is the item's smoothed rate of positives among its other events."""
    appeal = (pl.col("n_positive") - pl.col("positive") + 1) / (pl.col("n_events") + 1)
    ranked = items.with_columns(draw=keyed_random.bits_expr("slate", "user", "seq")).sort(appeal, "draw")
    place = (pl.int_range(pl.len()) + 0.5) / pl.len()
    return ranked.filter((abs(place - 0.5) <= MIDDLE_SHARE / 2).over("case"))


def _one_per_topic(context: TaskContext, items: pl.DataFrame) -> pl.DataFrame:
    """One item of each main topic in a window. How often a topic is shown would hint at how it is received."""
    topics = main_topics(context.item_topics).select("item_id", "topic_id")
    return items.join(topics, on="item_id").sort("draw").unique(["case", "topic_id"], keep="first").drop("topic_id")


def _ends_by_past(context: TaskContext, items: pl.DataFrame) -> pl.DataFrame:
    """The items whose topics the user had received best and worst before the window. No later signal counts."""
    topics = context.with_cutoff(items.select("user", "case", "seq", "asked_at", "item_id")).join(
        context.item_topics, "item_id"
    )
    liked, passed = (context.topic_index.count(topics.with_columns(positive=sign)) for sign in (True, False))
    usual = context.positive_index.count(topics) / AsOfIndex(context.engagements, "user").count(topics).clip(1)
    lead = (liked - usual * (liked + passed)) / (liked + passed + PRIOR_EVENTS)
    leads = topics.with_columns(lead=(lead * 2**20).round().cast(pl.Int64)).group_by("user", "seq").agg(pl.mean("lead"))
    ranked = items.join(leads, on=["user", "seq"]).sort("lead", "draw")
    nth, n = pl.int_range(pl.len()).over("case"), pl.len().over("case")
    return ranked.filter(n >= 2 * PER_END, (nth < PER_END) | (nth >= n - PER_END))


@task_type(7, Family.RECOMMENDATION, Shape.RANK, "an @ai comment, and new items on its topic days later")
def ai_directive(context: TaskContext) -> pl.DataFrame:
    """Days after "@ai more of this" or "less", rank items on that topic and on another that the user rates alike."""
    directives = context["directives"].join(context["events"].select("user", "seq", "ts"), on=["user", "seq"])
    interests = context.usable_claims.filter(kind=Kind.INTEREST)
    directed = interests.join(directives.select("claim_id", "seq", "ts", "direction"), on="claim_id")
    cases = pick(directed.filter((pl.col("asked_at") - pl.col("ts")).is_between(*DIRECTIVE_AGES)), "directive", "claim")

    index = _items_by_topic(context)
    others = context.unrelated(interests, directives, "user").join(cases, on=["case", "polarity"], how="semi")
    # Were both dislikes put into words, neither would clearly come first.
    spoken = context["evidence"].filter(relation=Relation.EXPRESSES)["claim_id"].implode()
    others = others.filter(is_like | ~pl.col("claim_id").is_in(spoken))
    first = pick(_with_next_items(index, others), "alike", "claim")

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
    """Indexes new items by user and topic. An item counts for a topic only if the user has no claim on its others,
    and its text does not spell the label that a directive names."""
    claimed = context.claim_topics.select("user", "topic_id", claimed=True).unique()
    items = context.first_engagements.select("user", "seq", "item_id", "text").join(context.item_topics, on="item_id")
    items = items.join(claimed, on=["user", "topic_id"], how="left")
    unambiguous = items.filter(pl.col("claimed").count().over("user", "seq") == pl.col("claimed").is_not_null())
    labelled = unambiguous.join(context.topics.select("topic_id", "topic"), on="topic_id")
    is_spelled = letters("text").str.contains(letters(pl.col("topic").str.strip_prefix("the ")), literal=True)
    unambiguous = labelled.filter(~is_spelled | is_spelled.all().over("topic_id"))
    return AsOfIndex(unambiguous.with_columns(item=pl.struct("item_id", "text")), "user", "topic_id")


def _with_next_items(index: AsOfIndex, rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.with_columns(items=index.following(rows, MAX_PER_TOPIC, "item"))
    return rows.filter(pl.col("items").list.len() >= MIN_PER_TOPIC)
