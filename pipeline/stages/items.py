"""Each item's rows meet: it gets one text and its counts, and loses the names that no crowd met."""

import polars as pl

from personaworlds.pipeline.runtime.job import Facts, Job
from personaworlds.transforms import privacy
from personaworlds.transforms.engagements import catalogue
from personaworlds.transforms.privacy.packing import packed, unpacked
from personaworlds.transforms.topics import SAMPLE_SIZE

# Terms are counted a slice at a time, so memory does not follow the catalogue.
TERM_SLICES = 16


def count(job: Job, part: int) -> Facts:
    met = job.spill("meetings").gather(part, job.shards)
    items = unpacked(catalogue.count_items(met, job.spill("texts").gather(part, job.shards)))
    job.spill("counted").write(part, items)
    guarded = privacy.guarded_terms(items, job.settings.privacy)
    job.spill("guarded").write(part, guarded)
    term_users = catalogue.term_users(packed(guarded), met, job.settings.privacy)
    job.spill("witnesses").write(part, term_users, pl.col("term").str.len_bytes() % TERM_SLICES)
    return {"items": len(items), "without_text": int((items["text"] == "").sum())}


def find_crowds(job: Job, receipts: list[Facts]) -> Facts:
    slices = (job.spill("witnesses").gather(part, TERM_SLICES) for part in range(TERM_SLICES))
    crowded = pl.concat(catalogue.k_anonymous_terms(term_users, job.settings.privacy) for term_users in slices)
    job.spill("cohort").write("crowded", crowded.sort().to_frame())
    return {name: sum(receipt[name] for receipt in receipts) for name in ("items", "without_text")}


def redact(job: Job, part: int) -> Facts:
    crowded = job.spill("cohort").read("crowded")["term"]
    counted, guarded = (job.spill(name).read(part) for name in ("counted", "guarded"))
    items = catalogue.redact(counted, guarded, crowded, job.settings.privacy)
    job.spill("redacted").write(part, items)
    kept = catalogue.kept(items)
    # Ids are hashes, so the smallest are a fair sample. Twice a partition's share, and a margin, holds its part of it.
    job.spill("sample").write(part, kept.head(2 * SAMPLE_SIZE // job.shards + 100))
    return {"items": len(kept)}
