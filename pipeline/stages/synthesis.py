"""The stages of the anonymous preset: it samples real users, fits a model of them, and draws new people from it."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.stages import data, learn, tidy
from personaworlds.pipeline.stages.sizing import n_buckets
from personaworlds.transforms import keyed_random
from personaworlds.transforms.engagements.deduplicate import deduplicate
from personaworlds.transforms.privacy.keys import keyed_numbers
from personaworlds.transforms.privacy.times import move_times
from personaworlds.transforms.synthesis.learning import SAMPLE_ROWS, bounded_sample, learn_population
from personaworlds.transforms.synthesis.people import draw_histories
from personaworlds.transforms.synthesis.population import Population
from personaworlds.transforms.topics import LogSample, TopicModel

# People are drawn in parts of about this many rows.
DRAWN_ROWS = 400_000


class SamplePart(NamedTuple):
    rows: int
    users: int
    dropped: Counter[str]


def sample(job: Job, part: int) -> SamplePart:
    ingested = job.get(data.IngestStats)
    rows = job.gather(data.ROWS, part, tidy.n_partitions(job))
    rows, dropped = deduplicate(rows, job.settings.input.max_rows_per_user)
    drawn = bounded_sample(rows, SAMPLE_ROWS / max(ingested.rows_in - sum(ingested.dropped.values()), 1))
    job.write(data.REAL_ROWS, part, drawn.drop("user_text_hash"), n_buckets(job))
    return SamplePart(len(rows), rows["user_id"].n_unique(), dropped)


def count_real(job: Job, parts: list[SamplePart]) -> None:
    rows, users = sum(part.rows for part in parts), sum(part.users for part in parts)
    job.put(data.RealStats(rows, users, data.sum_counts(part.dropped for part in parts)))


def describe_items(job: Job, part: int) -> None:
    """Keeps the texts and attributes of the sample's items."""
    n_parts = tidy.n_partitions(job)
    wanted = job.gather(data.REAL_ROWS, part, n_parts).select("item_id").unique()
    pairs = [(data.TEXTS, data.REAL_TEXTS), *[(data.ITEM_ATTRIBUTES, data.REAL_ATTRIBUTES)] * bool(job.plan.attributes)]
    for source, target in pairs:
        files = job.gather_by_file(source, part, n_parts)
        job.write(target, part, pl.concat(rows.join(wanted, on="item_id", how="semi") for rows in files))


def fit(job: Job, _: list[None]) -> None:
    def topics_of(items: LogSample) -> TopicModel:
        return learn.reused_model(job.topics_from) if job.topics_from else learn.learned_model(job, items)

    threadpool_limits(1)
    rows, texts = job.gather(data.REAL_ROWS).sort(pl.all()), job.gather(data.REAL_TEXTS)
    attributes = job.gather(data.REAL_ATTRIBUTES) if job.plan.attributes else None
    model, topics, real = learn_population(rows, texts, attributes, topics_of, job.key.read(), job.settings)
    for value in (model, data.PublishableTopics(topics.tables()), real):
        job.put(value)


def n_people(job: Job) -> int:
    """As many as the log has, to two digits."""
    return int(float(f"{job.get(data.RealStats).users:.2g}"))


def n_draws(job: Job) -> int:
    return min(-(-job.get(data.RealStats).rows // DRAWN_ROWS), n_people(job))


def draw(job: Job, part: int) -> tidy.TidyPart:
    threadpool_limits(1)
    key, model = job.key.read(), job.get(Population)
    secret = keyed_numbers(pl.Series([str(job.settings.seed)]), "people", key).to_numpy()
    rows, items = draw_histories(
        model, keyed_random.bits("person", secret, np.arange(part, n_people(job), n_draws(job)))
    )
    rows = move_times(rows, key, job.settings.privacy, model.calendar.dates_only).unique()
    job.write(data.DRAWN_ITEMS, part, items, n_buckets(job))
    return tidy.spill(job, part, rows, job.get(data.RealStats).rows, Counter())
