"""Times the scrubbing of distinct hashtag texts, 1% with contact details, against stock Presidio.

python -m benchmarks.scrub_speed [--texts 200000] [--stock-texts 1000]

Our time covers all that a build does to item text, and loading Presidio and the word lists. Stock Presidio is timed
on a sample, after it has loaded.
"""

import argparse
import time

import numpy as np
import polars as pl
from faker import Faker

from benchmarks.stock_presidio import NO_MODEL, load_stock_presidio
from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.transforms.privacy.contacts import scrub_contacts
from personaworlds.transforms.privacy.item_text import redact_items, restricted_terms
from personaworlds.transforms.simulation import FeedSpec
from personaworlds.transforms.simulation.catalogue import SimulatedCatalogue

TARGET = 50
CONTACT_EVERY = 100


def hashtag_texts(n: int) -> pl.DataFrame:
    """`text`, and the `detail` planted in every hundredth."""
    fake = Faker()
    fake.seed_instance(0)
    makers = (fake.email, fake.phone_number, fake.url, fake.credit_card_number, fake.iban, fake.ipv4, fake.ssn)
    details = [None if row % CONTACT_EVERY else fake.random_element(makers)() for row in range(n)]
    texts = (
        SimulatedCatalogue(FeedSpec(users=1, items=2 * n)).texts(np.arange(2 * n)).unique(maintain_order=True).head(n)
    )
    frame = pl.DataFrame({"text": texts, "detail": details})
    return frame.with_columns(pl.concat_str("text", "detail", separator=" ", ignore_nulls=True))


def scrub_items(texts: pl.Series) -> pl.Series:
    privacy = PrivacySettings()
    items = scrub_contacts(texts).to_frame("text").with_row_index("item_id").with_columns(n_users=1)
    restricted = restricted_terms(items, privacy)
    k_anonymous = restricted.filter(pl.len().over("term") >= privacy.crowd)["term"]
    return redact_items(items, k_anonymous, privacy, restricted)["text"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--texts", type=int, default=200_000)
    parser.add_argument("--stock-texts", type=int, default=1000)
    options = parser.parse_args()
    frame = hashtag_texts(options.texts)

    started = time.perf_counter()
    scrubbed = scrub_items(frame["text"])
    ours = len(frame) / (time.perf_counter() - started)
    left = scrubbed.str.contains(frame["detail"], literal=True).sum()
    print(f"personaworlds: {ours:,.0f} texts a second; {left} of {frame['detail'].count():,} planted details left")

    if not (stock := load_stock_presidio()):
        print(NO_MODEL)
        return int(left > 0)
    sample = frame["text"].head(options.stock_texts)
    stock(sample.head(1))
    started = time.perf_counter()
    stock(sample)
    theirs = len(sample) / (time.perf_counter() - started)
    print(f"stock Presidio: {theirs:,.0f} texts a second, over {len(sample):,} of them")
    print(f"{ours / theirs:,.0f} times faster per text (target {TARGET})")
    return int(left > 0 or ours / theirs < TARGET)


if __name__ == "__main__":
    raise SystemExit(main())
