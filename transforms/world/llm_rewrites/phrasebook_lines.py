"""Assigns a phrasebook's lines to the messages and posts that speak of their topics, each in its speaker's voice."""

from collections.abc import Mapping

import polars as pl

from personaworlds.schemas.platforms import CHATBOT
from personaworlds.schemas.tables.conversations import Aside
from personaworlds.schemas.vocabulary import Polarity, Relation
from personaworlds.transforms import keyed_random
from personaworlds.transforms.engagements.shard import Shard
from personaworlds.transforms.text.tags import HASHTAG
from personaworlds.transforms.world.platforms.actions import MANNER_COLUMNS, feed_register
from personaworlds.transforms.writing.voice import registers, styles, voices, with_endings

Tables = Mapping[str, pl.DataFrame]

EVENT = ["user_id", "seq"]
# The messages of a thread in the phrasebook.
SHARE_PARTS = 3


def assign_lines(tables: Tables, shard: Shard, phrasebook: pl.DataFrame) -> pl.DataFrame:
    """`user_id`, `seq`, `turn`, `passage` and the new `text`. No user gets a line twice: then the old text stays."""
    events = tables["events"].select(*EVENT, "platform", "action", "item_id", "thread_id", "contact_id")
    interests = _expressed_interests(tables, shard.population.topics)
    post_kind = pl.when(action="see_ad").then(pl.lit("ad")).otherwise(pl.lit("post"))
    posts = tables["post_topics"].join(events, on=EVENT).with_columns(kind=post_kind, passage="seq", turn=0, part=0)
    directives = tables["directives"].with_columns(kind="direction", passage="seq", turn=0, part=0)
    found = (posts, directives, _asides(tables, interests), _shares(tables, interests))
    targets = pl.concat(
        frame.select(*EVENT, "topic_id", "kind", pl.col("passage", "turn", "part").cast(pl.Int64)) for frame in found
    )
    sizes = phrasebook.group_by("topic_id", "kind").agg(size=pl.col("nth").max() + 1)
    draw = keyed_random.bits_expr("place in the deal", "user_seed", "passage")
    offset = keyed_random.uniform_expr("cut of the deck", "user_seed", "topic_id") * pl.col("size")
    lines = (
        targets.join(sizes, on=["topic_id", "kind"])
        .join(shard.users.select("user_id", "user_seed"), on="user_id")
        .with_columns(position=draw.rank("dense").over("user_id", "topic_id", "kind") - 1)
        .filter(pl.col("position") < pl.col("size"))
        .with_columns(nth=(offset.cast(pl.Int64) + pl.col("position")) % pl.col("size"))
        .join(phrasebook, on=["topic_id", "kind", "nth", "part"])
        .join(events, on=EVENT)
    )
    return _with_markers(lines.with_columns(text=_in_voice(lines, tables)), tables)


def _expressed_interests(tables: Tables, topics: pl.DataFrame) -> pl.DataFrame:
    """The `polarity`, `topic_id` and `label` of each interest that an event expresses."""
    claims = tables["claims"].select("claim_id", "polarity", topic_id="topic_ids").drop_nulls().explode("topic_id")
    expressed = tables["evidence"].filter(relation=Relation.EXPRESSES).join(claims, on="claim_id")
    return expressed.join(topics.select(pl.col("topic_id").cast(pl.Int64), "label"), on="topic_id")


def _asides(tables: Tables, interests: pl.DataFrame) -> pl.DataFrame:
    """Both turns of each chatbot chat of one exchange that names a taste, and gives no fact."""
    chats = tables["chats"].filter(aside=Aside.TASTE).drop_nulls("area").join(tables["facts"], EVENT, "anti")
    turns = tables["messages"].join(chats.join(tables["storylines"], EVENT, "anti"), EVENT, "semi")
    names_it = pl.col("text").str.to_lowercase().str.contains(pl.col("label").str.to_lowercase(), literal=True)
    asks = turns.filter(pl.len().over(EVENT) == 2, turn=0).join(interests, on=EVENT).filter(names_it)
    return pl.concat(asks.with_columns(kind="polarity", passage="seq", turn=part, part=part) for part in (0, 1))


def _shares(tables: Tables, interests: pl.DataFrame) -> pl.DataFrame:
    """The threads in which one friend tells another of something that they like."""
    threads = tables["dm_threads"].filter(~pl.col("needs_reply"), pl.col("topic_id").is_not_null())
    disliked = interests.filter(polarity=Polarity.DISLIKE).select("user_id", reply_seq="seq")
    threads = threads.join(disliked, on=["user_id", "reply_seq"], how="anti")
    messages = tables["events"].select(*EVENT, "thread_id").join(threads, on=["user_id", "thread_id"])
    messages = messages.filter(pl.len().over("user_id", "thread_id") <= SHARE_PARTS)
    part = pl.col("seq").rank("ordinal").over("user_id", "thread_id") - 1
    return messages.with_columns(kind=pl.lit("share"), passage="first_seq", turn=0, part=part)


def _in_voice(lines: pl.DataFrame, tables: Tables) -> pl.Series:
    """Each line with its speaker's capitals and endings. Ads and the assistant's lines stay plain."""
    by_friend = pl.col("action").is_in(["see_friend_post", "receive_message"])
    is_plain = (pl.col("kind") == "ad") | (pl.col("turn") % 2 == 1)
    friend_seed = pl.Series(keyed_random.hash_pseudonym(lines["contact_id"].fill_null(lines["user_id"])))
    own = pl.when(platform=CHATBOT).then(registers(lines["user_seed"], CHATBOT)).otherwise(feed_register())
    feed_manners = tables["profiles"].select("user_id", *MANNER_COLUMNS)
    lines = lines.join(feed_manners, on="user_id", maintain_order="left").with_columns(
        key=keyed_random.bits_expr("phrase", "user_seed", "seq", "turn"),
        user_seed=pl.when(by_friend).then(friend_seed).otherwise("user_seed"),
        register=pl.when(is_plain).then(pl.lit("careful")).when(by_friend).then(pl.lit("natural")).otherwise(own),
    )
    style = styles(lines.with_columns(*voices(lines["user_seed"]), ornament=pl.lit(None, pl.String)))
    return with_endings(lines["text"].str.to_lowercase().zip_with(style["lower"], lines["text"]), style)


def _with_markers(lines: pl.DataFrame, tables: Tables) -> pl.DataFrame:
    """Puts each post's hashtags, and each directive's `@ai`, back into the new text."""
    hashtags = pl.col("text").str.extract_all(HASHTAG).list.join(" ")
    posts = tables["items"].join(lines, on="item_id", how="semi").select("item_id", hashtags=hashtags)
    prefix = pl.when(action="ai_comment").then(pl.lit("@ai"))
    suffix = pl.when(pl.col("kind") == "post", pl.col("hashtags") != "").then("hashtags")
    text = pl.concat_str(prefix, "text", suffix, separator=" ", ignore_nulls=True)
    return lines.join(posts, on="item_id", how="left").select(*EVENT, "turn", "passage", text=text)
