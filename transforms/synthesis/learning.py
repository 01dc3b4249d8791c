"""From a sample of real users to all that later stages may know of them."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings import Settings
from personaworlds.transforms import keyed_random
from personaworlds.transforms.claims import find_claims
from personaworlds.transforms.engagements import catalogue
from personaworlds.transforms.engagements.user_sample import sample_users
from personaworlds.transforms.in_memory import redacted_items, shard_on_topics
from personaworlds.transforms.privacy.packing import unpacked
from personaworlds.transforms.synthesis import shared_items
from personaworlds.transforms.synthesis.audit import Histories, things_met
from personaworlds.transforms.synthesis.calibration import calibrated, richness
from personaworlds.transforms.synthesis.fidelity import Profile
from personaworlds.transforms.synthesis.population import Population, fit_population
from personaworlds.transforms.text.languages import language_shares
from personaworlds.transforms.text.tags import extract_tags
from personaworlds.transforms.topics import SAMPLE_SIZE, LogSample, TopicModel

# The model is fitted to whole users with about this many rows in all, which one process holds.
SAMPLE_ROWS = 1_000_000
# Of one user, only the latest rows count.
MOST_USER_ROWS = 3000
HELD_OUT_SHARE = 0.12
# If more of the rows are on items that cannot be published, users have interests that the published topics miss.
# Those are then counted on topics of all the items, which go no further.
RECOUNTED_FROM = 0.1
# With more such rows than this, the shared items cannot stand for the log, and new ones are made as in a feed.
MADE_FROM = 0.75
# A log needs so many crowds of users with a history: one of at least this many items.
MIN_CROWDS, MIN_ITEMS = 10, 5


@dataclass(frozen=True)
class RealUsers:
    """What the audit and the fidelity report need of the real users. It never leaves the work folder."""

    histories: Histories
    profile: Profile
    is_feed: bool


def bounded_sample(engagements: pl.DataFrame, rate: float) -> pl.DataFrame:
    """The latest rows of some users, from any partition by user."""
    is_drawn = keyed_random.uniform("real sample", keyed_random.hash_pseudonym(engagements["user_id"])) < rate
    rows = engagements.filter(is_drawn).sort(pl.all())
    return rows.filter(pl.int_range(pl.len(), 0, -1).over("user_id") <= MOST_USER_ROWS)


def learn_population(
    sample: pl.DataFrame,
    texts: pl.DataFrame,
    attributes: pl.DataFrame | None,
    topics_of: Callable[[LogSample], TopicModel],
    key: bytes,
    settings: Settings,
) -> tuple[Population, TopicModel, RealUsers]:
    """The frames have packed ids. The topics are learned only from what may be published."""
    crowd, texts = settings.privacy.crowd, unpacked(texts)
    attributes = None if attributes is None else unpacked(attributes)
    _require_crowds(sample, crowd)
    users = sample["user_id"].unique().sort()
    draw = keyed_random.uniform("held out", keyed_random.hash_pseudonym(users))
    is_held_out = pl.col("user_id").is_in(users.filter(draw < HELD_OUT_SHARE).implode())
    members, others = sample.filter(~is_held_out), unpacked(sample.filter(is_held_out))
    rows, events = unpacked(members), unpacked(catalogue.user_item_events(members))

    items = shared_items.with_shared_categories(
        shared_items.real_items(rows, texts, attributes, crowd), rows, crowd, key
    )
    is_feed = shared_items.is_a_feed(items)
    items = shared_items.with_published_ids(redacted_items(items, events, settings.privacy), rows, crowd, key)
    sampled, private = sample_users(members, len(members)), None
    lost = 0 if is_feed else items.filter(pl.col("published_id").is_null())["n_events"].sum() / len(members)
    if lost > RECOUNTED_FROM:
        private = topics_of(_log_sample(items, unpacked(sampled)))
        all_claims = find_claims(shard_on_topics(members, sampled, items, private, settings), settings).claims
    theirs = shared_items.with_ids_of(shared_items.real_items(others, texts, None, crowd), items)
    theirs = theirs.with_columns(tags=extract_tags(theirs["text"]))
    if private and lost > MADE_FROM:
        items, theirs, is_feed = *(shared_items.with_topics_as_tags(own, private) for own in (items, theirs)), True
    tags = shared_items.shared_tags(items if is_feed else items.clear(), rows, crowd, key)
    publishable = shared_items.publishable_items(items, rows, tags)

    seen = unpacked(sampled).join(items.select("item_id", "published_id"), on="item_id")
    seen = seen.select("user_id", item_id=pl.coalesce("published_id", "item_id"))
    topics = topics_of(_log_sample(publishable, seen))
    real = shard_on_topics(members, sampled, items, topics, settings)
    claims = find_claims(real, settings)
    if not private:
        all_claims = claims.claims
    model = fit_population(real, claims, all_claims, publishable, tags, crowd)
    model = calibrated(model, topics, richness(all_claims, len(real.users)), len(real.users), len(members), settings)

    histories = Histories(things_met(rows, items, is_feed), things_met(others, theirs, is_feed))
    return model, topics, RealUsers(histories, Profile.of(real, all_claims), is_feed)


def _log_sample(items: pl.DataFrame, events: pl.DataFrame) -> LogSample:
    return LogSample(items.head(SAMPLE_SIZE), events, len(items), list(language_shares(items["text"])))


def _require_crowds(sample: pl.DataFrame, crowd: int) -> None:
    found = len(sample.group_by("user_id").agg(pl.n_unique("item_id")).filter(pl.col("item_id") >= MIN_ITEMS))
    if found < (needed := MIN_CROWDS * crowd):
        raise InputError(
            f"This log is too small to hide in: it has {found:,} users with {MIN_ITEMS} or more items, and the "
            f"anonymous preset needs {needed:,}. Use a log with more users. Another preset publishes personal data."
        )
