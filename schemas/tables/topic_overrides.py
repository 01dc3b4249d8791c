"""What the owner's overrides did to the learned topics."""

from personaworlds.schemas.table import FLAG, INTEGER, TEXT, Column, Table

TOPIC_OVERRIDES = Table(
    "topic_overrides",
    "truth",
    "Each topic's learned label, and what `topics.overrides` did to it. A merged or blocked topic has no items.",
    ("topic_id",),
    (
        Column("topic_id", INTEGER, "The topic.", references="topics.topic_id"),
        Column("learned_label", TEXT, "Its label before the owner or a model writer renamed it."),
        Column("renamed", FLAG, "Whether the owner chose its label."),
        Column("merged_into", INTEGER, "The topic that took its items.", nullable=True, references="topics.topic_id"),
        Column("blocked", FLAG, "Whether the owner blocked it."),
        Column("flagged", FLAG, "Whether the owner flagged it as sensitive."),
    ),
)

TABLES = (TOPIC_OVERRIDES,)
