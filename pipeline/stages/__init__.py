"""The whole build, in order. A stage's parts run in parallel; its conclusion runs once, after them."""

from personaworlds.pipeline.runtime.stage import Stage, per_shard
from personaworlds.pipeline.stages import checks, ingest, items, tasks, tidy, topics, words, worlds

STAGES = (
    Stage("ingest", "read, pseudonymize and scrub", ingest.splits, ingest.read, ingest.account),
    Stage("tidy", "drop duplicates and move times", tidy.partitions, tidy.tidy, tidy.choose_shards),
    Stage("items", "count who met each item", per_shard, items.count, items.find_crowds),
    Stage("learn", "remove private names and learn topics", per_shard, items.redact, topics.learn),
    Stage("assign", "put items on topics", per_shard, topics.assign, topics.count_population),
    Stage("words", "ask a model, if one is named", words.once, words.ask, words.report),
    Stage("worlds", "test claims and live six platforms", per_shard, worlds.write, worlds.choose_probes),
    Stage("tasks", "put questions to a cohort", tasks.batches, tasks.write, tasks.report),
    Stage("checks", "validate what was written", per_shard, checks.inspect, checks.merge),
)
