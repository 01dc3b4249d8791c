"""Small logs in which the user "me" has one planted behaviour, among other users who have none."""

import numpy as np
import polars as pl

from personaworlds.schemas.settings import Settings
from personaworlds.transforms.claims import find_claims
from personaworlds.transforms.simulation import START
from tests.planted import pseudonym, shard_of

HOUR, DAY = 3600, 86_400
TOPICS = [f"topic {number}" for number in range(40)]
SESSIONS, SESSION_ROWS = 60, 12


def neutral_rows(user, seed, days=30):
    """Sessions at any hour, over all topics alike, every other row on a topic positive. `turn` counts in a session."""
    rng, n = np.random.default_rng(seed), SESSIONS * SESSION_ROWS
    session, turn = np.divmod(np.arange(n), SESSION_ROWS)
    starts = (np.arange(SESSIONS) + rng.uniform(0, 0.9, SESSIONS)) * days * DAY / SESSIONS
    return pl.DataFrame(
        {
            "user_id": user,
            "object_id": [f"{user} {number}" for number in range(n)],
            "interaction_time": START + starts.astype(int)[session] + 20 * turn,
            "name": rng.choice(TOPICS, n),
            "explicit": False,
            "object_text": "",
            "session": session,
            "turn": turn,
        }
    ).with_columns(positive=pl.int_range(pl.len()).over("name") % 2 == 0)


OTHERS = pl.concat(neutral_rows(f"other {number}", seed=number) for number in range(1, 12))
ME = neutral_rows("me", seed=0)
SESSION, TURN = pl.col("session"), pl.col("turn")
TWICE_A_SESSION = TURN.is_in([2, 7])


def on_topic_rows(topic, where, rows=ME, **changes):
    """The rows, with those that match moved to the topic, and changed as given."""
    changes = {name: value if isinstance(value, pl.Expr) else pl.lit(value) for name, value in changes.items()}
    changes["name"] = pl.lit(topic)
    return rows.with_columns(pl.when(where).then(value).otherwise(name).alias(name) for name, value in changes.items())


def scenario(rows, others=OTHERS, item_topics=None, **options):
    log = pl.concat([rows, others], how="vertical_relaxed").with_columns(
        interaction_type=pl.when("explicit").then(pl.lit("explicit_")).otherwise(pl.lit("implicit_"))
        + pl.when("positive").then(pl.lit("positive")).otherwise(pl.lit("negative"))
    )
    on_topic = log.select("object_id", "name").drop_nulls()
    return shard_of(log, (on_topic if item_topics is None else pl.concat([on_topic, item_topics])).unique(), **options)


class MyClaims:
    """The claims, evidence, states and links of the user "me"."""

    def __init__(self, shard, **settings):
        found = find_claims(shard, Settings.model_validate(settings))
        me = shard.users.filter(user_id=pseudonym("me"))["user"].item()
        names = pl.col("topic_ids").list.eval(
            pl.element().replace_strict(dict(enumerate(shard.population.topics["label"])), return_dtype=pl.String)
        )
        self.claims = found.claims.filter(user=me).with_columns(about=names.list.join(" + "))
        self.evidence = found.evidence.filter(user=me).join(shard.observed, on=["user", "obs"])
        self.states, self.links = found.states.filter(user=me), found.links.filter(user=me)

    @property
    def interests(self):
        return set(self.claims.filter(kind="interest").select("about", "polarity").rows())

    @property
    def traits(self):
        return set(self.claims["trait"].drop_nulls())

    def claim(self, **matching):
        return self.claims.filter(**matching).row(by_predicate=pl.lit(True), named=True)

    def states_of(self, **matching):
        return self.states.filter(claim_id=self.claim(**matching)["claim_id"])


def my_claims(rows, **options):
    return MyClaims(scenario(rows, **options))


def day_of(time):
    return (time.timestamp() - START) / DAY
