"""Aggregates rows by item, and finds the names that at least `privacy.crowd` users saw."""

from typing import NamedTuple

import polars as pl

from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.stages import data
from personaworlds.transforms import keyed_random
from personaworlds.transforms.engagements import catalogue
from personaworlds.transforms.engagements.item_attributes import with_attributes
from personaworlds.transforms.privacy.categories import restricted_category_terms
from personaworlds.transforms.privacy.item_text import restricted_terms
from personaworlds.transforms.privacy.packing import packed, unpacked
from personaworlds.transforms.text.languages import language_sample, language_shares

# Terms are counted a slice at a time, so that memory does not grow with the catalogue.
SHARDS_PER_SLICE = 8


class ItemsPart(NamedTuple):
    items: int
    without_text: int
    language_sample: pl.Series


def process(job: Job, part: int) -> ItemsPart:
    described, attributes = (
        (data.DRAWN_ITEMS,) * 2 if job.settings.privacy.is_synthetic else (data.TEXTS, data.ITEM_ATTRIBUTES)
    )
    events, texts = (job.gather(spill, part, data.n_shards(job)) for spill in (data.ITEM_EVENTS, described))
    items = catalogue.count_items(events, texts)
    if job.plan.attributes:
        # A file at a time, so that the vectors of items without an engagement are never all in memory.
        files = job.gather_by_file(attributes, part, data.n_shards(job))
        items = with_attributes(items, pl.concat(rows.join(items, on="item_id", how="semi") for rows in files))
    items = unpacked(items)
    job.write(data.COUNTED_ITEMS, part, items)
    terms = restricted_terms(items, job.settings.privacy)
    job.write(data.ITEM_TERMS, part, terms)
    if "categories" in items:
        terms = pl.concat([terms, restricted_category_terms(items, job.settings.privacy)])
    users = catalogue.term_users(packed(terms), events, job.settings.privacy)
    job.write(data.TERM_USERS, part, users.with_columns(slice=keyed_random.hash_text(users["term"])), _n_slices(job))
    return ItemsPart(len(items), int((items["text"] == "").sum()), language_sample(items["text"]))


def finalize(job: Job, parts: list[ItemsPart]) -> None:
    slices = (job.gather(data.TERM_USERS, part, _n_slices(job)) for part in range(_n_slices(job)))
    terms = pl.concat(catalogue.k_anonymous_terms(users, job.settings.privacy) for users in slices).sort()
    items, without_text = sum(part.items for part in parts), sum(part.without_text for part in parts)
    languages = language_shares(pl.concat(part.language_sample for part in parts))
    job.put(data.ItemStats(items, without_text, terms, languages))


def _n_slices(job: Job) -> int:
    return max(1, data.n_shards(job) // SHARDS_PER_SLICE)
