"""Chooses a single script for each occasion: the most particular one that suits the user and is new to them."""

from functools import cache

import numpy as np
import polars as pl

from personaworlds.schemas.tables.storylines import Source
from personaworlds.schemas.vocabulary import Split
from personaworlds.transforms import keyed_random
from personaworlds.transforms.arrays import IntArray, expand_ranges, group_start, is_group_start
from personaworlds.transforms.random_choice import shuffled
from personaworlds.transforms.world.context.past import Past
from personaworlds.transforms.world.context.world_context import WorldContext
from personaworlds.transforms.world.scripts import library
from personaworlds.transforms.world.scripts.script import CHATBOT, FRIEND_POST, Occasion

# A pool holds the scripts of one place, occasion, wording and scope. Categories' scopes count from the last.
ANY, ANY_TOPIC, KIND, KIND_TITLE, KIND_QUOTE, FIRST_CATEGORY = range(6)
N_SCOPES = FIRST_CATEGORY + len(library.CATEGORIES)
NONE = -1
SUBJECT = pl.Schema(
    dict.fromkeys(("claim_id", "topic", "title", "quote", "hashtag", "fallback"), pl.String())
    | dict.fromkeys(("topic_id", "category_number"), pl.Int64())
)

# An observed event must have words, so the last pool of these occasions suits everybody.
OBSERVED = (Occasion.SEEN, Occasion.PASSED, Occasion.TYPED)
# Of a shuffled pool, this many times the scripts that a user needs are looked at, and a few more.
LOOK_AT, LOOK_AT_MORE = 3, 10
# A user comes round to a script again no more often than this, on average.
DAYS_A_ROUND = 365
ENDLESS = 2**31


def cast(context: WorldContext, occasions: pl.DataFrame, taken_matters: keyed_random.Bits) -> pl.DataFrame:
    """The occasions that get a script, with its `plot`. One about a taste may get an everyday script, and lose it.
    One with a `fallback` occasion always gets a script.

    An occasion has `user`, `ref`, `ts`, `place`, `occasion`, the user's `facts` at that time, and any of
    `SUBJECT`. `taken_matters` are each user's bits of `needs.MATTER_BITS`.
    """
    occasions = pl.concat([SUBJECT.to_frame(), occasions], how="diagonal_relaxed")
    rows = context.with_profile(occasions, "user_seed", "split", "life_days").sort("user", "ts", "ref")
    deal = _Deal(context, rows, taken_matters)
    has = {name: pl.col(name).is_not_null() for name in ("topic", "title", "quote")}
    occasion, place = pl.col("occasion"), pl.col("place")
    for scope in (
        pl.col("category_number") + FIRST_CATEGORY,
        pl.when(has["title"]).then(KIND_TITLE),
        pl.when(has["quote"]).then(KIND_QUOTE),
        pl.when(has["topic"]).then(KIND),
        pl.when(has["topic"]).then(ANY_TOPIC),
    ):
        deal.from_pools(occasion, scope, rounds=pl.lit(1))
    lost_taste = pl.Series(deal.plot == NONE) & rows["occasion"].is_in([Occasion.LIKE, Occasion.DISLIKE])
    last_resort = pl.coalesce("fallback", pl.when(lost_taste).then(pl.lit(Occasion.EVERYDAY)), occasion)
    is_endless = last_resort.is_in(OBSERVED) | (place == FRIEND_POST)
    rounds = pl.when(is_endless).then(ENDLESS).otherwise(1 + pl.col("life_days") // DAYS_A_ROUND)
    deal.from_pools(last_resort, pl.lit(ANY), rounds)

    chosen = rows.with_columns(
        pl.when(~lost_taste).then(pl.col("claim_id", "topic_id", "hashtag")), plot=deal.plot, round=deal.round
    ).filter(pl.col("plot") != NONE)
    matters = library.load().plots["matters"].gather(chosen["plot"])
    is_bound, use = pl.col("fallback").is_not_null(), pl.struct("user", "plot", "round")
    is_new = use.is_first_distinct() & ~use.is_in(use.filter(is_bound).implode())
    is_first_on_matter = (matters == 0) | pl.struct("user", matters).is_first_distinct()
    return chosen.filter(is_new & is_first_on_matter | is_bound)


class _Deal:
    """Deals from each user's own shuffle of a pool, in order of time, to the rows that have no `plot` yet.

    The scripts of a user's past come after those that it has used less often, and count as that many rounds.
    """

    def __init__(self, context: WorldContext, rows: pl.DataFrame, taken_matters: keyed_random.Bits) -> None:
        self._context, self._rows, self._taken = context, rows, taken_matters
        self._uses, self._pools = _pools(context.subjects.kind)
        self.plot, self.round = np.full(len(rows), NONE), np.zeros(len(rows), dtype=np.int64)
        self._used = _used_scripts(context.past, self._pools) if context.past else None

    def from_pools(self, occasion: pl.Expr, scope: pl.Expr, rounds: pl.Expr) -> None:
        wanted = self._rows.lazy().with_row_index("row").with_columns(occasion=occasion, scope=scope, rounds=rounds)
        is_bound = pl.col("fallback").is_not_null()
        pool = _pool_number(self._uses, pl.col("split") == Split.TEST)
        rows = (
            wanted.filter(pl.Series(self.plot == NONE), pl.col("scope").is_not_null())
            .select(
                "row",
                "user",
                "user_seed",
                "facts",
                "rounds",
                pool=pool,
                has_topic=pl.col("topic").is_not_null(),
                is_bound=is_bound,
            )
            .filter(pl.col("pool").is_in(self._pools["pool"].implode()))
            .sort("user", "pool", "row")
            .collect()
        )
        if rows.is_empty():
            return
        is_first = is_group_start(rows["user"].to_numpy(), rows["pool"].to_numpy())
        group, nth = np.cumsum(is_first) - 1, np.arange(len(rows)) - group_start(is_first)
        is_last = np.append(is_first[1:], True)
        hands, owner = self._hands(rows.filter(is_last), nth[is_last] + 1)
        size = np.bincount(owner, minlength=group[-1] + 1)
        dealt = np.flatnonzero(nth < size[group] * rows["rounds"].cast(pl.Int64).to_numpy())
        held = size[group[dealt]]
        script = hands[(np.cumsum(size) - size)[group[dealt]] + nth[dealt] % held]
        rows = rows[dealt]
        # A row that must keep its script cannot take one on a matter, which another row may have taken.
        has_slots, is_safe = rows["has_topic"] | ~script["names_topic"], ~rows["is_bound"] | (script["matters"] == 0)
        rounds_done = script["times"] + nth[dealt] // held
        is_due = rounds_done < rows["rounds"]
        fits = (((script["ruled_out"] & rows["facts"]) == 0) & has_slots & is_safe & is_due).to_numpy()
        self.plot[rows["row"].to_numpy()[fits]] = script["plot"].to_numpy()[fits]
        self.round[rows["row"].to_numpy()[fits]] = rounds_done.to_numpy()[fits]

    def _hands(self, groups: pl.DataFrame, n_wanted: IntArray) -> tuple[pl.DataFrame, IntArray]:
        """The scripts that suit each group's user, in the order in which they are dealt, and the group of each."""
        pool, numbers = groups["pool"].to_numpy(), self._pools["pool"].to_numpy()
        first = np.searchsorted(numbers, pool)
        size = np.searchsorted(numbers, pool, side="right") - first
        if self._used is not None:
            counts = self._used.group_by("user", "pool").len()
            n_wanted = (
                n_wanted
                + groups.join(counts, ["user", "pool"], "left", maintain_order="left")["len"].fill_null(0).to_numpy()
            )
        owner, index = expand_ranges(np.zeros_like(size), np.minimum(size, LOOK_AT * n_wanted + LOOK_AT_MORE))
        key = keyed_random.bits("order of scripts", groups["user_seed"].to_numpy(), pool)
        scripts = self._pools[first[owner] + shuffled(size[owner], key[owner], index)]
        user = groups["user"].to_numpy()[owner]
        suits = (scripts["ruled_out"].to_numpy() & groups["facts"].to_numpy()[owner]) == 0
        suits &= (scripts["matters"].to_numpy() & self._taken[user]) == 0
        suits &= ~self._context.shunned_categories[user, scripts["shows"].to_numpy()]
        suits &= ~self._context.claimed_categories[user, scripts["is_new_to"].to_numpy()]
        if self._used is None:
            return scripts.filter(suits).with_columns(times=0), owner[suits]
        hands = scripts.with_columns(user=user, owner=owner).filter(suits)
        hands = hands.join(self._used, on=["user", "pool", "plot"], how="left", maintain_order="left")
        return hands.with_columns(pl.col("times").fill_null(0)).sort("owner", "times", maintain_order=True), owner[
            suits
        ]


def _used_scripts(past: Past, pools: pl.DataFrame) -> pl.DataFrame:
    """By `user`, `pool` and `plot`, the `times` that the past has used its script, with any ending."""
    script = library.load().plots["script"]
    used = past.used_plots()
    times = used.group_by("user", script.gather(used["plot"])).agg(pl.sum("times"))
    return pools.select("pool", "plot", script.gather(pools["plot"])).join(times, on="script").drop("script")


def _pool_number(uses: list[str], is_test: pl.Expr) -> pl.Expr:
    use = pl.concat_str("place", "occasion", separator=" ").cast(pl.Enum(uses), strict=False).to_physical()
    return (use.cast(pl.Int64) * 2 + is_test) * N_SCOPES + pl.col("scope")


@cache
def _pools(kind: str) -> tuple[list[str], pl.DataFrame]:
    """Each place and occasion that has scripts, and the scripts for a log of this kind in order of `pool`.

    `shows` is the pastime that a script takes the user to enjoy, and `is_new_to` one of which they know little.
    """
    known = library.load()
    slots = known.mentions.group_by("plot").agg(
        pl.col("slot").eq(s).any().alias(s) for s in ("topic", "title", "quote")
    )
    # A side story's occasion is its source, and its stage or its area.
    sort = (
        pl.when(source=Source.CONFIDENCE).then(pl.col("stage").cast(pl.String)).when(source=Source.ERRAND).then("area")
    )
    side_story = pl.format("{} {}", "source", sort)
    scripts = (
        known.plots.with_columns(known.steps.select("place", "role")[known.plots["first_step"]])
        .with_columns(plot=pl.int_range(pl.len()), occasion=pl.coalesce(side_story, "role"), category="categories")
        .filter(pl.col("source").is_null() | side_story.is_not_null())
        .filter((pl.col("items").list.len() == 0) | pl.col("items").list.contains(kind))
        .join(slots, on="plot", how="left")
        .with_columns(pl.col("topic", "title", "quote").fill_null(False), pl.col("category").list.first())
        .with_columns(number=library.category_numbers(pl.col("category")))
    )
    occasion, number, of_kind = pl.col("occasion"), pl.col("number"), pl.col("items").list.len() > 0
    is_curious, is_on_category = occasion == Occasion.CURIOUS, (occasion == Occasion.LIKE) & number.is_not_null()
    scope = (
        pl.when(is_on_category).then(number + FIRST_CATEGORY)
        .when("title").then(KIND_TITLE)
        .when("quote").then(KIND_QUOTE)
        .when(of_kind).then(KIND)
        .when("topic").then(ANY_TOPIC)
        .otherwise(ANY)
    )  # fmt: skip
    scripts = scripts.with_columns(
        scope=scope,
        shows=pl.when(~is_on_category, ~is_curious).then(number).fill_null(NONE),
        is_new_to=pl.when(is_curious).then(number).fill_null(NONE),
    )
    # Someone who has just met an item of a category may ask what the curious ask.
    met = scripts.filter(is_curious, place=CHATBOT).with_columns(
        occasion=pl.lit(Occasion.SEEN), scope=number + FIRST_CATEGORY
    )
    may_fail = (pl.col("matters") > 0) | (pl.col("scope") == ANY) & (
        (pl.col("ruled_out") > 0) | (pl.col("shows") != NONE)
    )
    scripts = pl.concat([scripts, met], how="vertical_relaxed").filter(~(occasion.is_in(OBSERVED) & may_fail))
    uses = scripts.select(pl.concat_str("place", "occasion", separator=" ").unique().sort()).to_series().to_list()
    columns = ("plot", "ruled_out", "matters", "shows", "is_new_to")
    pools = scripts.select(*columns, pool=_pool_number(uses, pl.col("is_test")), names_topic="topic")
    return uses, pools.sort("pool", "plot")
