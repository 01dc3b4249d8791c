"""From a log's rows to standard engagements, the item catalogue and a shard's frames."""
