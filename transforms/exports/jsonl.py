"""Each user's history as chat-style messages for a memory system. It shows no more than the as-of view does."""

import polars as pl

from personaworlds.schemas.platforms import CALENDAR, CHAT_PLATFORMS
from personaworlds.transforms.event_text import EVENT_KEY, event_content
from personaworlds.transforms.exports.enriched_events import ExportTables, enriched_events

# Sort keys. At one time: a question, which sees only what is strictly earlier, then each event before its messages.
BEFORE_EVENTS, BEFORE_MESSAGES = -1, -1

# JSON allows these unescaped, but some readers end a line at them.
_LINE_ENDS = {character: f"\\u{ord(character):04x}" for character in "\x85\u2028\u2029"}
_EVENT_FIELDS = ("seq", "session", "platform", "thread_id", "city", "action")
_ENTRY_LAYOUT = "{title}, from {start} to {end} UTC, in {city}"


def jsonl_lines(tables: ExportTables) -> pl.DataFrame:
    """`user_id` and `line`, a JSON object, in order of user and time."""
    hide_chat_item = pl.when(~pl.col("platform").is_in(CHAT_PLATFORMS)).then(pl.col("text", "creator"))
    events = _with_content(enriched_events(tables).with_columns(hide_chat_item))
    lines = [_activities(events, tables), _messages(events)]
    if "questions" in tables:
        lines.append(_questions(tables["questions"]))
    return pl.concat(lines).sort("user_id", "ts", "seq", "turn").select("user_id", "line")


def _with_content(events: pl.DataFrame) -> pl.DataFrame:
    """Adds the fields of `event_content` as columns. Events with only an item's text skip the slow loop in Python."""
    is_plain = (pl.col("messages").list.len() == 0) & pl.col("calendar").is_null()
    others = events.filter(~is_plain)
    rows = others.select("text", "contact_id", "contact", "messages", "calendar").iter_rows(named=True)
    contents = [
        (content.item_text, content.calendar_change, [turn.speaker for turn in content.turns])
        for content in (event_content(row, _ENTRY_LAYOUT) for row in rows)
    ]
    schema = pl.Schema({"item_text": pl.String(), "calendar_change": pl.String(), "speakers": pl.List(pl.String)})
    plain = events.filter(is_plain).with_columns(item_text="text")
    return pl.concat([plain, others.hstack(pl.DataFrame(contents, schema, orient="row"))], how="diagonal")


def _activities(events: pl.DataFrame, tables: ExportTables) -> pl.DataFrame:
    """A line for each thing the user did or saw. Chats, own posts and messages with no item are left to `_messages`."""
    guests = (
        tables["calendar"]
        .select(*EVENT_KEY, contact_id="attendees")
        .explode("contact_id")
        .join(tables["contacts"], on=["user_id", "contact_id"])
        .group_by(EVENT_KEY)
        .agg(guests=pl.col("name").sort().str.join(", "))
    )
    only_turns = (pl.col("messages").list.len() > 0) & (pl.col("text").is_null() | (pl.col("action") == "post"))
    activities = events.filter(~only_turns | pl.col("calendar").is_not_null()).join(guests, on=EVENT_KEY, how="left")
    text = pl.format(": {}", "item_text")
    post = pl.concat_str(pl.format(" by {}", "creator"), pl.when(pl.col("text") != "").then(text), ignore_nulls=True)
    item = pl.when(pl.col("platform") == CALENDAR).then(text).otherwise(post)
    subject = pl.coalesce(pl.format(": {}", "calendar_change"), item)
    content = pl.concat_str("label", subject, pl.format(", with {}", "guests"), ignore_nulls=True)
    return _lines(activities.with_columns(turn=BEFORE_MESSAGES), "activity", pl.lit("user"), content, *_EVENT_FIELDS)


def _messages(events: pl.DataFrame) -> pl.DataFrame:
    """A line per turn. All but the assistant have the role `user`, so a direct message names the contact."""
    n_turns, speaker, said = pl.col("messages").list.len(), pl.col("speakers"), pl.col("messages").struct["text"]
    turns = events.filter(n_turns > 0).with_columns(turn=pl.int_ranges(n_turns)).explode("turn", "speakers", "messages")
    role = pl.when(speaker == "assistant").then(pl.lit("assistant")).otherwise(pl.lit("user"))
    prefix = pl.when(speaker == "user").then(pl.format("To {}: ", "contact")).otherwise(pl.format("From {}: ", speaker))
    content = pl.when(pl.col("contact").is_null() | (speaker == "assistant")).then(said).otherwise(prefix + said)
    return _lines(turns, "message", role, content, *_EVENT_FIELDS)


def _questions(questions: pl.DataFrame) -> pl.DataFrame:
    asked = questions.sort("task_id").with_columns(ts="asked_at", seq=BEFORE_EVENTS, turn=pl.int_range(pl.len()))
    return _lines(asked, "question", pl.lit("user"), pl.col("prompt"), "task_id", "shape", "options")


def _lines(rows: pl.DataFrame, kind: str, role: pl.Expr, content: pl.Expr, *details: str) -> pl.DataFrame:
    timestamp = pl.col("ts").dt.strftime("%Y-%m-%dT%H:%M:%S%.fZ")
    fields = (role.alias("role"), content.alias("content"), pl.lit(kind).alias("type"), timestamp.alias("timestamp"))
    line = pl.struct(*fields, *details).struct.json_encode().str.replace_many(_LINE_ENDS)
    return rows.select("user_id", "ts", pl.col("seq", "turn").cast(pl.Int64), line=line)
