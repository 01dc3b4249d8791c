"""The whole build, in order. `prepare.py` runs before these stages and `manifest.py` after them, on the launcher."""

from personaworlds.pipeline.runtime.stage import Stage
from personaworlds.pipeline.stages import assign, checks, ingest, items, learn, tasks, tidy, words, worlds
from personaworlds.pipeline.stages import data as d
from personaworlds.schemas.tables import TABLES
from personaworlds.schemas.tables.tasks import ANSWERS, QUESTIONS
from personaworlds.schemas.tables.topic_overrides import TOPIC_OVERRIDES
from personaworlds.schemas.tables.topics import ITEM_TOPICS, TOPIC_TERMS, TOPICS
from personaworlds.schemas.tables.twins import TWINS
from personaworlds.transforms.engagements.shard import PopulationStats

_SHARD = (d.TidyStats, PopulationStats, d.ENGAGEMENTS, d.SHARD_ITEMS, d.SHARD_ITEM_TOPICS)

# fmt: off
STAGES: tuple[Stage, ...] = (
    Stage("ingest", "read, pseudonymize and scrub", ingest.n_splits, ingest.process, ingest.finalize,
          reads=(), sees_raw_rows=True,
          writes=(d.ROWS, d.TEXTS, d.ITEM_ATTRIBUTES, d.BAD_ROWS, d.IngestStats)),
    Stage("tidy", "drop duplicates and shift times", tidy.n_partitions, tidy.process, tidy.finalize,
          reads=(d.IngestStats, d.ROWS),
          writes=(d.ENGAGEMENTS, d.ITEM_EVENTS, d.SAMPLED_ROWS, d.TidyStats)),
    Stage("items", "count the users of each item", d.n_shards, items.process, items.finalize,
          reads=(d.TidyStats, d.ITEM_EVENTS, d.TEXTS, d.ITEM_ATTRIBUTES),
          writes=(d.COUNTED_ITEMS, d.ITEM_TERMS, d.TERM_USERS, d.ItemStats)),
    Stage("learn", "remove private names and learn topics", d.n_shards, learn.process, learn.finalize,
          reads=(d.TidyStats, d.ItemStats, d.COUNTED_ITEMS, d.ITEM_TERMS, d.SAMPLED_ROWS),
          writes=(d.REDACTED_ITEMS, d.TOPIC_SAMPLE, d.LearnedTopics, d.UnusedOverrides, TOPIC_OVERRIDES)),
    Stage("assign", "assign items to topics", d.n_shards, assign.process, assign.finalize,
          reads=(d.TidyStats, d.LearnedTopics, d.REDACTED_ITEMS, d.ITEM_EVENTS, d.SAMPLED_ROWS, TOPIC_OVERRIDES),
          writes=(d.KEPT_ITEMS, d.SHARD_ITEMS, d.SHARD_ITEM_TOPICS, d.TOPIC_COUNTS, d.TRENDING, PopulationStats,
                  d.PERIOD_COUNTS, d.SAMPLED_ITEMS, d.SAMPLED_ITEM_TOPICS,
                  d.DroppedWithItems, ITEM_TOPICS, *learn.MODEL_TABLES)),
    Stage("words", "ask a model, if one is named", words.one_part, words.process, None,
          reads=(*_SHARD, d.SAMPLED_ROWS, d.SAMPLED_ITEMS, d.SAMPLED_ITEM_TOPICS, TOPIC_OVERRIDES, TOPIC_TERMS),
          writes=(d.ModelWording, d.BESPOKE_LINES, TOPICS)),
    Stage("worlds", "test claims and generate lives", d.n_shards, worlds.process, worlds.finalize,
          reads=(*_SHARD, d.KEPT_ITEMS, d.ModelWording, d.BESPOKE_LINES),
          writes=(d.PROBES, d.WorldStats, d.TaskCohort, *worlds.OWN_TABLES)),
    Stage("tasks", "write questions for a cohort", tasks.n_batches, tasks.process, tasks.finalize,
          reads=(d.TidyStats, PopulationStats, d.TaskCohort, d.SHARD_ITEMS, d.SHARD_ITEM_TOPICS, *tasks.SOURCE_TABLES),
          writes=(d.AUDIT_SAMPLE, d.TaskAudit, QUESTIONS, ANSWERS, TWINS)),
    Stage("checks", "validate what was written", d.n_shards, checks.process, checks.finalize,
          reads=(d.TidyStats, d.WorldStats, *TABLES.values()),
          writes=(d.PROBE_MATCHES, d.CheckStats)),
)
