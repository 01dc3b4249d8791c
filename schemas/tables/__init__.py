"""Every table of a release, by name."""

from personaworlds.schemas.table import Table
from personaworlds.schemas.tables import claims, conversations, life, storylines, tasks, topic_overrides, topics, twins

TABLES: dict[str, Table] = {
    table.name: table
    for module in (life, storylines, conversations, topics, topic_overrides, claims, tasks, twins)
    for table in module.TABLES
}
