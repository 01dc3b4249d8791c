"""Each user's history as chat-style messages for a memory system. It shows no more than the as-of view does."""

import polars as pl

from personaworlds.transforms.exports.scenes import CHATS, EVENT, Tables, iso, scenes

# Within one instant: a question, which sees only what is strictly earlier, then each event before its messages.
BEFORE_EVENTS, BEFORE_MESSAGES = -1, -1

# JSON allows these unescaped, but some readers end a line at them.
_LINE_ENDS = {character: f"\\u{ord(character):04x}" for character in "\x85\u2028\u2029"}
_WHERE = ("session", "platform", "thread_id", "city")


def stream(tables: Tables) -> pl.DataFrame:
    """`user_id` and `line`, a JSON object, in order of user and time."""
    events = scenes(tables).with_columns(pl.when(~pl.col("platform").is_in(CHATS)).then(pl.col("text", "creator")))
    lines = [_activities(events, tables), _messages(events, tables["messages"])]
    if "questions" in tables:
        lines.append(_questions(tables["questions"]))
    return pl.concat(lines).sort("user_id", "ts", "seq", "turn").select("user_id", "line")


def _activities(events: pl.DataFrame, tables: Tables) -> pl.DataFrame:
    """What the user did or saw, in words, unless the event's messages say it all."""
    entries = _entries(tables)
    spoken = tables["messages"].select(*EVENT, spoken=True).unique()
    events = events.join(entries, on=EVENT, how="left").join(spoken, on=EVENT, how="left")
    says_it_all = pl.col("spoken").fill_null(False) & (pl.col("text").is_null() | (pl.col("action") == "post"))
    post = pl.concat_str(
        pl.format(" by {}", "creator"),
        pl.when(pl.col("text") != "").then(pl.format(": {}", "text")),
        ignore_nulls=True,
    )
    item = pl.when(pl.col("platform") == "calendar").then(pl.format(": {}", "text")).otherwise(post)
    content = pl.concat_str("label", pl.coalesce("entry", item), ignore_nulls=True)
    activities = events.filter(~says_it_all | pl.col("entry").is_not_null()).with_columns(turn=BEFORE_MESSAGES)
    return _lines(activities, "activity", pl.lit("user"), content, "seq", *_WHERE, "action")


def _entries(tables: Tables) -> pl.DataFrame:
    calendar = tables["calendar"]
    guests = (
        calendar.select(*EVENT, contact_id="attendees")
        .explode("contact_id")
        .join(tables["contacts"], on=["user_id", "contact_id"])
        .group_by(EVENT)
        .agg(guests=pl.col("name").sort().str.join(", "))
    )
    when = (pl.col(column).dt.strftime("%Y-%m-%d %H:%M") for column in ("starts_at", "ends_at"))
    entry = pl.concat_str(
        pl.format(": {}, from {} to {} UTC, in {}", "title", *when, "city"),
        pl.format(", with {}", "guests"),
        ignore_nulls=True,
    )
    return calendar.join(guests, on=EVENT, how="left").select(*EVENT, entry=entry)


def _messages(events: pl.DataFrame, messages: pl.DataFrame) -> pl.DataFrame:
    """All but the assistant's words have the role `user`, so a direct message says whose it is."""
    turns = messages.select(*EVENT, "turn", "speaker", said="text").join(events, on=EVENT)
    role = pl.when(speaker="assistant").then(pl.lit("assistant")).otherwise(pl.lit("user"))
    content = (
        pl.when(pl.col("contact").is_null() | (pl.col("speaker") == "assistant"))
        .then("said")
        .when(speaker="user")
        .then(pl.format("To {}: {}", "contact", "said"))
        .otherwise(pl.format("From {}: {}", "contact", "said"))
    )
    return _lines(turns, "message", role, content, "seq", *_WHERE, "action")


def _questions(questions: pl.DataFrame) -> pl.DataFrame:
    asked = questions.sort("task_id").with_columns(ts="asked_at", seq=BEFORE_EVENTS, turn=pl.int_range(pl.len()))
    return _lines(asked, "question", pl.lit("user"), pl.col("prompt"), "task_id", "shape", "options")


def _lines(rows: pl.DataFrame, kind: str, role: pl.Expr, content: pl.Expr, *details: str) -> pl.DataFrame:
    fields = (role.alias("role"), content.alias("content"), pl.lit(kind).alias("type"), iso("ts").alias("timestamp"))
    line = pl.struct(*fields, *details).struct.json_encode().str.replace_many(_LINE_ENDS)
    return rows.select("user_id", "ts", pl.col("seq", "turn").cast(pl.Int64), line=line)
