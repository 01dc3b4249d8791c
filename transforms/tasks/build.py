"""From the cohort's worlds to `questions` and `answers`. A user's tasks do not depend on who else is asked."""

from collections.abc import Mapping

import polars as pl

from personaworlds.schemas.settings import Settings
from personaworlds.schemas.tables.tasks import Shape, Tool
from personaworlds.transforms import keyed_random
from personaworlds.transforms.tasks.cases import COLUMNS, TaskType, id_key, letters
from personaworlds.transforms.tasks.histories import Histories, Population, with_user
from personaworlds.transforms.tasks.ndcg import DISCOUNTS
from personaworlds.transforms.tasks.phrasing import worded
from personaworlds.transforms.tasks.tastes import Tastes, is_withheld
from personaworlds.transforms.tasks.types import TYPES

# The latest supporting events that an answer cites for its claim. The `evidence` table has the rest.
CITED_SUPPORTS = 20
# A response needs this many visible events for each one to cite, or citing them all would score well.
HAYSTACK = 20
DECIMALS = 6


def make_tasks(
    tables: Mapping[str, pl.DataFrame],
    items: pl.DataFrame,
    item_topics: pl.DataFrame,
    population: Population,
    settings: Settings,
) -> pl.DataFrame:
    """A row per task, with the columns of both tables.

    `tables` are `histories.SOURCES` in the order of their files, and `items`, which needs only the invented ones.
    """
    users = tables["events"]["user_id"].unique()
    own = {name: with_user(rows, users, settings.seed) for name, rows in tables.items() if name != "items"}
    quota = max(settings.tasks.per_user // len(TYPES), 2)
    sources = {name: rows.drop("user_id") for name, rows in own.items()}
    histories = Histories(sources, items, item_topics, tables["items"].select("item_id", "text"), population, quota)
    tastes = Tastes(histories)
    hard_to_find = (pl.col("shape") != Shape.RESPOND) | (pl.col("seen") >= HAYSTACK * pl.col("seqs").list.len())
    cases = pl.concat(_cases(kind, tastes) for kind in TYPES).filter(hard_to_find)
    cases = _within_quotas(cases, quota, settings.tasks.per_user)
    tasks = worded(_named(cases))
    tasks = _with_must_not_use(_with_evidence(tasks, tastes), tastes)
    return tasks.join(with_user(users.to_frame(), users, settings.seed), on="user").with_columns(
        best=pl.col("gains").list.arg_max(), chance=_chance().round(DECIMALS), expected_calls=_expected_calls()
    )


def _cases(kind: TaskType, tastes: Tastes) -> pl.DataFrame:
    rows = kind.cases(tastes)
    empty = pl.DataFrame(schema=COLUMNS).clear(len(rows))
    given = {name: rows[name].cast(dtype) for name, dtype in COLUMNS.items() if name in rows.columns}
    return (
        empty.with_columns(**given)
        .hstack(rows.select("user", "case", "asked_at", "seen"))
        .with_columns(type=pl.lit(kind.name), family=pl.lit(str(kind.family)), shape=pl.lit(str(kind.shape)))
    )


def _within_quotas(cases: pl.DataFrame, quota: int, per_user: int) -> pl.DataFrame:
    """No case twice, and the types take turns, so that a tight limit still leaves some of each. Pairs stay whole."""
    cases = cases.with_columns(
        case=keyed_random.bits_expr("task", "user", "case", pl.lit(pl.Series(keyed_random.hash_text(cases["type"])))),
        about=pl.col("about").fill_null(pl.col("case")),
    )
    size = pl.col("len")
    kept = (
        cases.group_by("user", "type", "about", "case")
        .len()
        .sort("case")
        .filter(pl.struct("user", "type", "about").is_first_distinct())
        .with_columns(turn=size.cum_sum().over("user", "type"))
        .filter(pl.col("turn") <= quota)
        .sort(pl.col("turn") // size, "case")
        .filter(size.cum_sum().over("user") <= per_user)
    )
    return cases.join(kept, on="case", how="semi")


def _named(cases: pl.DataFrame) -> pl.DataFrame:
    """Ids are hashes, so they tell no variant or twin, and stay as they are when other tasks come and go."""
    case = cases["case"].to_numpy()
    task_id = keyed_random.opaque_ids("task", case, keyed_random.hash_text(cases["variant"].fill_null("")))
    pair_id = pl.when(pl.col("variant").is_not_null()).then(keyed_random.opaque_ids("pair", case))
    return cases.with_columns(task_id=task_id, pair_id=pair_id)


def _with_evidence(tasks: pl.DataFrame, tastes: Tastes) -> pl.DataFrame:
    supports = tastes.supports.latest(tasks.with_columns(claim=id_key("claim_id").fill_null(0)), CITED_SUPPORTS)
    tasks = tasks.with_columns(
        evidence_seqs=pl.concat_list(pl.col("seqs").fill_null([]), supports).list.unique().list.sort(),
        claim_ids=pl.concat_list("claim_id").list.drop_nulls(),
        must_say=pl.col("must_say").fill_null([]),
    )
    spans = (
        tasks.select("task_id", "user", seq="evidence_seqs")
        .explode("seq")
        .join(tastes.histories["events"].select("user", "seq", "platform"), on=["user", "seq"])
        .group_by("task_id")
        .agg(n_platforms=pl.col("platform").n_unique())
    )
    return tasks.join(spans, on="task_id", how="left").with_columns(pl.col("n_platforms").fill_null(0))


def _with_must_not_use(tasks: pl.DataFrame, tastes: Tastes) -> pl.DataFrame:
    """What the type forbids, the topics withdrawn so far, and the cues of episodes; never what the task needs."""
    texts = tasks.filter(pl.col("shape") != Shape.RANK).select(
        "task_id", "user", "asked_at", "forbidden", needed=letters(pl.concat_str("prompt", "reference", separator=" "))
    )
    withdrawn = tastes.spells.drop_nulls("withheld_from").select("user", "withheld_from", phrase="topic").unique()
    episodes = tastes.histories["episodes"].select("user", withheld_from="from_ts", phrase="cue")
    private = texts.join(pl.concat([withdrawn, episodes]), on="user").filter(is_withheld)
    phrases = (
        pl.concat([private, texts.with_columns(phrase="forbidden")], how="diagonal")
        .filter(~pl.col("needed").str.contains(letters("phrase"), literal=True))
        .group_by("task_id")
        .agg(must_not_use=pl.col("phrase").unique().sort())
    )
    return tasks.join(phrases, on="task_id", how="left").with_columns(pl.col("must_not_use").fill_null([]))


def _chance() -> pl.Expr:
    gains, n = pl.col("gains").list, pl.col("gains").list.len()
    ideal = gains.sort(descending=True).list
    best = pl.sum_horizontal(ideal.get(place, null_on_oob=True) * weight for place, weight in enumerate(DISCOUNTS))
    reach = pl.sum_horizontal((n > place) * weight for place, weight in enumerate(DISCOUNTS))
    cited = pl.col("evidence_seqs").list.len()
    return (
        pl.when(pl.col("shape") == Shape.RANK)
        .then(gains.mean() * reach / best)
        .when(pl.col("shape") == Shape.CHOOSE)
        .then(1 / n)
        .otherwise(2 * cited / (cited + pl.col("seen")))
    )


def _expected_calls() -> pl.Expr:
    calls = (
        pl.when(pl.col(column).is_not_null()).then(
            pl.struct(
                name=pl.lit(str(tool)), arguments=pl.struct(pl.col(column).alias(target), text="reference")
            ).struct.json_encode()
        )
        for tool, target, column in ((Tool.POST, "platform", "post_on"), (Tool.REPLY, "seq", "reply_to"))
    )
    return pl.concat_list(calls).list.drop_nulls()
