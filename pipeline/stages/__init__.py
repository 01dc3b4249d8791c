"""The whole build, in order. `building/` prepares the job before these stages, and publishes after them."""

from personaworlds.pipeline.runtime.stage import Stage, with_clean_up
from personaworlds.pipeline.stages import (
    assign,
    audit,
    checks,
    counters,
    ingest,
    items,
    learn,
    shrinkage,
    synthesis,
    tasks,
    tidy,
    words,
    worlds,
)
from personaworlds.pipeline.stages import data as d
from personaworlds.schemas.settings import Settings
from personaworlds.schemas.synthesis import Synthesis
from personaworlds.schemas.tables import TABLES
from personaworlds.schemas.tables.tasks import ANSWERS, QUESTIONS
from personaworlds.schemas.tables.topic_overrides import TOPIC_OVERRIDES
from personaworlds.schemas.tables.topics import ITEM_TOPICS, TOPIC_TERMS, TOPICS
from personaworlds.schemas.tables.twins import TWINS
from personaworlds.transforms.engagements.shard import PopulationStats
from personaworlds.transforms.synthesis.learning import RealUsers
from personaworlds.transforms.synthesis.population import Population

_SHARD = (d.TidyStats, PopulationStats, d.ENGAGEMENTS, d.SHARD_ITEMS, d.SHARD_ITEM_TOPICS)

# fmt: off
STAGES: tuple[Stage, ...] = (
    Stage("ingest", "read, pseudonymize and scrub", ingest.n_splits, ingest.process, ingest.finalize,
          reads=(), sees_raw_rows=True,
          writes=(d.ROWS, d.TEXTS, d.ITEM_ATTRIBUTES, d.BAD_ROWS, d.IngestStats), counters=counters.ingested),
    Stage("tidy", "drop duplicates and shift times", tidy.n_partitions, tidy.process, tidy.finalize,
          reads=(d.IngestStats, d.ROWS),
          writes=(d.ENGAGEMENTS, d.ITEM_EVENTS, d.SAMPLED_ROWS, d.TidyStats, shrinkage.Loss), counters=counters.tidied),
    Stage("items", "count the users of each item", d.n_shards, items.process, items.finalize,
          reads=(d.TidyStats, d.ITEM_EVENTS, d.TEXTS, d.ITEM_ATTRIBUTES, d.DRAWN_ITEMS),
          writes=(d.COUNTED_ITEMS, d.ITEM_TERMS, d.TERM_USERS, d.ItemStats)),
    Stage("learn", "remove private names and learn topics", d.n_shards, learn.process, learn.finalize,
          reads=(d.TidyStats, d.ItemStats, d.COUNTED_ITEMS, d.ITEM_TERMS, d.SAMPLED_ROWS, d.PublishableTopics),
          writes=(d.REDACTED_ITEMS, d.TOPIC_SAMPLE, d.LearnedTopics, d.UnusedOverrides, TOPIC_OVERRIDES)),
    Stage("assign", "assign items to topics", d.n_shards, assign.process, assign.finalize,
          reads=(d.TidyStats, d.LearnedTopics, d.REDACTED_ITEMS, d.ITEM_EVENTS, d.SAMPLED_ROWS, TOPIC_OVERRIDES),
          writes=(d.KEPT_ITEMS, d.SHARD_ITEMS, d.SHARD_ITEM_TOPICS, d.TOPIC_COUNTS, d.TRENDING, PopulationStats,
                  d.PERIOD_COUNTS, d.SAMPLED_ITEMS, d.SAMPLED_ITEM_TOPICS,
                  d.DroppedWithItems, ITEM_TOPICS, *learn.MODEL_TABLES), counters=counters.assigned),
    Stage("words", "ask the model for wording", words.one_part, words.process, None,
          reads=(*_SHARD, d.SAMPLED_ROWS, d.SAMPLED_ITEMS, d.SAMPLED_ITEM_TOPICS, TOPIC_OVERRIDES, TOPIC_TERMS),
          writes=(d.ModelWording, d.BESPOKE_LINES, TOPICS)),
    Stage("worlds", "test claims and generate lives", d.n_shards, worlds.process, worlds.finalize,
          reads=(*_SHARD, d.KEPT_ITEMS, d.ModelWording, d.BESPOKE_LINES),
          writes=(d.CITED_ITEMS, d.PROBES, d.WorldStats, d.TaskCohort, *worlds.OWN_TABLES)),
    Stage("tasks", "write questions for a cohort", tasks.n_batches, tasks.process, tasks.finalize,
          reads=(d.TidyStats, PopulationStats, d.TaskCohort, d.SHARD_ITEMS, d.SHARD_ITEM_TOPICS, *tasks.SOURCE_TABLES),
          writes=(d.AUDIT_SAMPLE, d.TaskAudit, QUESTIONS, ANSWERS, TWINS)),
    Stage("lookup", "fetch the items that each shard cites", checks.n_lookups, checks.look_up, None,
          reads=(d.TidyStats, d.CITED_ITEMS, *(TABLES[name] for name in d.LOOKED_UP)),
          writes=tuple(d.LOOKED_UP.values())),
    Stage("checks", "validate what was written", d.n_shards, checks.process, checks.finalize,
          reads=(d.TidyStats, d.WorldStats, *d.LOOKED_UP.values(), *TABLES.values()),
          writes=(d.PROBE_MATCHES, d.CheckStats), counters=counters.written),
)

# With the anonymous preset, these take the place of `tidy`, so every later stage sees synthetic people only.
SYNTHESIS: tuple[Stage, ...] = (
    Stage("sample", "drop duplicates and sample real users", tidy.n_partitions, synthesis.sample, synthesis.count_real,
          reads=(d.IngestStats, d.ROWS),
          writes=(d.REAL_ROWS, d.RealStats), counters=counters.sampled),
    Stage("model", "learn what people have in common", tidy.n_partitions, synthesis.describe_items, synthesis.fit,
          reads=(d.IngestStats, d.REAL_ROWS, d.TEXTS, d.ITEM_ATTRIBUTES),
          writes=(d.REAL_TEXTS, d.REAL_ATTRIBUTES, Population, d.PublishableTopics, RealUsers)),
    Stage("draw", "draw synthetic people", synthesis.n_draws, synthesis.draw, tidy.finalize,
          reads=(d.RealStats, Population),
          writes=(d.ENGAGEMENTS, d.ITEM_EVENTS, d.SAMPLED_ROWS, d.DRAWN_ITEMS, d.TidyStats, shrinkage.Loss)),
)
AUDIT = Stage("audit", "attack the release and measure its fidelity", words.one_part, audit.process, None,
              reads=(*_SHARD, RealUsers, audit.CLAIMS, TOPICS),
              writes=(Synthesis,))
# fmt: on


def stages_for(settings: Settings) -> tuple[Stage, ...]:
    """`words` runs only if a model is named."""
    stages = (STAGES[0], *SYNTHESIS, *STAGES[2:], AUDIT) if settings.privacy.is_synthetic else STAGES
    return with_clean_up([stage for stage in stages if stage.name != "words" or settings.writer.model])
