"""What to put in the feed. Every item on offer is one that the user really meets later, and has not met yet."""

from datetime import timedelta

import polars as pl

from personaworlds.schemas.vocabulary import Horizon, Signal, State
from personaworlds.transforms import keyed_random
from personaworlds.transforms.tasks.as_of_index import AsOfIndex
from personaworlds.transforms.tasks.cases import cite, pair, pick
from personaworlds.transforms.tasks.histories import WARM_UP, Histories
from personaworlds.transforms.tasks.tastes import Tastes, is_active, is_like, is_withheld

GAINS = {Signal.EXPLICIT_POSITIVE: 2.0, Signal.IMPLICIT_POSITIVE: 1.0}
# A slate has this many positives, each with a negative that others liked between half and twice as often.
FEWEST_MATCHES, MOST_MATCHES, POPULARITY_RATIO = 3, 5, 2
# It is drawn from a stretch of at least this many new items, so that there are matches to be had.
STRETCH = 40
# Earlier responses cited for each topic on a slate.
CITED_PER_TOPIC = 2

# Long enough after the comment to need memory, and not so long that the user would not mean it any more.
DIRECTIVE_AGES = timedelta(days=2), timedelta(days=60)
FEWEST_PER_TOPIC, MOST_PER_TOPIC = 2, 3


def feed_ranking(tastes: Tastes) -> pl.DataFrame:
    """Real later engagements against real negatives. Topics that the user steered or withdrew stay out."""
    histories = tastes.histories
    invented = pl.concat(
        rows.select("user", "topic_id")
        for rows in (histories["directives"], tastes.claimed.drop_nulls("withheld_from"))
    )
    steered = histories.on_topics.join(invented, on=["user", "topic_id"], how="semi")
    slates = _matched(_stretches(histories, histories.new_items.join(steered, on=["user", "seq"], how="anti")))
    cases = histories.with_seen(
        slates.sort("seq")
        .group_by("user", "case", "asked_at")
        .agg(choices="text", option_item_ids="item_id", gains=pl.col("signal").replace_strict(GAINS, default=0.0))
    )
    topics = slates.join(histories.item_topics, on="item_id").join(cases.select("case", "seen"), on="case")
    cited = topics.select("case", seqs=histories.topic_trail.latest(topics, CITED_PER_TOPIC)).explode("seqs")
    return cases.join(cited.drop_nulls().group_by("case").agg("seqs"), on="case")


def _stretches(histories: Histories, items: pl.DataFrame) -> pl.DataFrame:
    """Some of each user's runs of new items, which share none. Each is a case, asked just as it begins."""
    nth, positive = pl.int_range(pl.len()), pl.col("positive")
    later = items.sort("user", "seq").filter((nth >= WARM_UP * pl.len()).over("user"))
    stretch = pl.min_horizontal(
        nth // STRETCH, positive.cum_sum() // MOST_MATCHES, (~positive).cum_sum() // MOST_MATCHES
    ).over("user")
    return (
        later.with_columns(case=keyed_random.bits_expr("stretch", "user", stretch))
        .filter(pl.col("case").rank("dense").over("user") <= 2 * histories.quota)
        .with_columns(asked_at=pl.col("ts").min().over("case"))
        .filter(pl.struct("case", "text").is_unique())
    )


def _matched(items: pl.DataFrame) -> pl.DataFrame:
    """Neighbours in popularity with opposite signals. The user's own response is no part of an item's popularity."""
    fans, positive = pl.col("fans"), pl.col("positive")
    ranked = items.with_columns(
        fans=pl.col("n_positive") - positive + 1, lot=keyed_random.bits_expr("slate", "user", "seq")
    )
    fits_next = (
        (pl.col("case") == pl.col("case").shift(-1))
        & (positive != positive.shift(-1))
        & (fans.shift(-1) <= POPULARITY_RATIO * fans)
    ).fill_null(False)
    opens = pl.col("fits") & (pl.int_range(pl.len()).over(pl.col("fits").rle_id()) % 2 == 0)
    match = pl.when(opens).then("lot")
    return (
        ranked.sort("case", "fans", "n_events", "lot")
        .with_columns(fits=fits_next)
        .with_columns(match=match)
        .with_columns(pl.col("match").fill_null(pl.col("match").shift()))
        .filter(pl.col("match").rank("dense").over("case") <= MOST_MATCHES)
        .filter(pl.len().over("case") >= 2 * FEWEST_MATCHES)
    )


def ai_directive(tastes: Tastes) -> pl.DataFrame:
    """Days after "@ai more of this" or "less", as many items on that topic as on one that leaves the user cold."""
    histories = tastes.histories
    directives = histories["directives"].join(histories["events"].select("user", "seq", "ts"), on=["user", "seq"])
    standing = tastes.usable.join(directives.select("claim_id", "seq", "ts", "direction"), on="claim_id")
    cases = pick(standing.filter((pl.col("asked_at") - pl.col("ts")).is_between(*DIRECTIVE_AGES)), "directive", "claim")

    trail = _items_by_topic(histories)
    rivals = _unrelated(histories, tastes.rivals.join(cases.select("case", directed="topic_id"), on="case"))
    rivals = _with_coming(trail, rivals).sort("nth").unique("case", keep="first").select("case", rival_items="items")

    n = pl.min_horizontal(pl.col("items", "rival_items").list.len())
    wanted = (pl.col("direction") == "more").cast(pl.Float64)
    slate = pl.concat_list(pl.col("items").list.head(n), pl.col("rival_items").list.head(n))
    return (
        _with_coming(trail, cases)
        .join(rivals, on="case")
        .with_columns(
            choices=slate.list.eval(pl.element().struct["text"]),
            option_item_ids=slate.list.eval(pl.element().struct["item_id"]),
            gains=pl.concat_list(wanted.repeat_by(n), (1 - wanted).repeat_by(n)),
            seqs=cite("seq"),
        )
        .filter(pl.col("choices").list.n_unique() == pl.col("choices").list.len())
    )


def _items_by_topic(histories: Histories) -> AsOfIndex:
    """New items. One counts for a topic only if no directive about another topic bears on it."""
    steered = histories["directives"].select("user", "topic_id", steered=True).unique()
    items = histories.new_items.select("user", "seq", "item_id", "text").join(histories.item_topics, on="item_id")
    items = items.join(steered, on=["user", "topic_id"], how="left")
    clear = items.filter(pl.col("steered").count().over("user", "seq") == pl.col("steered").is_not_null())
    return AsOfIndex(clear.with_columns(item=pl.struct("item_id", "text")), "user", "topic_id")


def _unrelated(histories: Histories, rivals: pl.DataFrame) -> pl.DataFrame:
    """Those with no term in common with the `directed` topic, so that an item's text tells which it is on."""
    terms = histories.topics.select("topic_id", "terms")
    both = rivals.join(terms, on="topic_id").join(terms, left_on="directed", right_on="topic_id", suffix="_directed")
    return both.filter(pl.col("terms").list.set_intersection("terms_directed").list.len() == 0)


def _with_coming(trail: AsOfIndex, rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.with_columns(items=trail.coming(rows, MOST_PER_TOPIC, "item"))
    return rows.filter(pl.col("items").list.len() >= FEWEST_PER_TOPIC)


def short_term_intent(tastes: Tastes) -> pl.DataFrame:
    """The same offer while a passing interest lasts, and once it has faded for good."""
    spells = tastes.standing.filter(is_like, ~is_withheld, horizon=Horizon.SHORT_TERM)
    goes_on = tastes.supports.coming(spells, 1).list.len() > 0
    during = spells.filter(is_active, goes_on)
    after = spells.filter(pl.col("state") == State.FADED, pl.col("valid_to").is_null())
    twin = keyed_random.bits_expr("twin moments", "claim", pl.col("case").rank("ordinal").over("claim"))
    return pair(during.with_columns(case=twin), after.with_columns(case=twin, forbidden="topic"))
