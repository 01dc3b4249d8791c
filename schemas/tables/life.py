"""The users, the items, their timelines, and the answer key to their feeds, messages and calendars."""

from personaworlds.schemas.platforms import CHAT_PLATFORMS, FEEDS, PLATFORMS, manner_column
from personaworlds.schemas.table import FLAG, INTEGER, REAL, TEXT, TEXTS, TIME, USER_ID, AsOfView, Column, Table
from personaworlds.schemas.vocabulary import CalendarOp, Origin, PlatformOrigin, Signal, Split, sql_list

BIG_FIVE = ("openness", "conscientiousness", "extraversion", "agreeableness", "neuroticism")

USERS = Table(
    "users",
    "world",
    "One row per user.",
    ("user_id",),
    (
        Column("user_id", TEXT, "The user's pseudonym, the same in every version built with one key."),
        Column("name", TEXT, "An invented name."),
        Column("split", TEXT, "The user's split, by a stable hash of the pseudonym.", vocabulary=Split),
    ),
)

ITEMS = Table(
    "items",
    "world",
    "Everything that an event can point at.",
    ("item_id",),
    (
        Column("item_id", TEXT, "The item's pseudonym, the same in every version built with one key."),
        Column("text", TEXT, "Its hashtags, title or description, scrubbed. Empty if the log gave none."),
        Column("tags", TEXTS, "The tags found in the text."),
        Column("content_type", TEXT, "How it looks in a feed. Invented.", vocabulary=("text", "image", "short_video")),
        Column("creator", TEXT, "The name of whoever posted it. Invented."),
        Column("origin", TEXT, "Whether the item is from the log or invented.", vocabulary=Origin),
    ),
    AsOfView(
        "The items that each user had met.",
        """
        SELECT met.user_id, items.* EXCLUDE (origin)
        FROM items JOIN (SELECT DISTINCT user_id, item_id FROM events_as_of(t)) AS met USING (item_id)
        """,
    ),
)

EVENTS = Table(
    "events",
    "world",
    "The shared timeline. Each accepted input row is exactly one observed event.",
    ("user_id", "seq"),
    (
        USER_ID,
        Column("seq", INTEGER, "Counts from 0 per user, in time order, across all platforms."),
        Column("ts", TIME, "When it happened."),
        Column("session", INTEGER, "Counts from 0 per user; a session ends after 30 idle minutes."),
        Column("platform", TEXT, "Where it happened.", vocabulary=tuple(PLATFORMS)),
        Column("action", TEXT, "What the user did, in the platform's terms."),
        Column("signal", TEXT, "The logged response. Null for generated events.", nullable=True, vocabulary=Signal),
        Column("item_id", TEXT, "The item concerned, if any.", nullable=True, references="items.item_id"),
        Column("thread_id", TEXT, "Joins events that belong together.", nullable=True),
        Column(
            "contact_id",
            TEXT,
            "The other party to a direct message, or the author of a friend's post.",
            nullable=True,
            references="contacts.contact_id",
        ),
        Column("origin", TEXT, "Whether the event is a row of the log or invented.", vocabulary=Origin),
        Column("platform_origin", TEXT, "Whether the log named the platform.", vocabulary=PlatformOrigin),
        Column("app", TEXT, "The log's own name for where it happened, if it gave one.", nullable=True),
    ),
    AsOfView(
        "Events before t, less the origin columns and the item behind a chat.",
        f"""
        SELECT * EXCLUDE (origin, platform_origin)
            REPLACE (CASE WHEN platform NOT IN ({sql_list(CHAT_PLATFORMS)}) THEN item_id END AS item_id)
        FROM events WHERE ts < t::TIMESTAMPTZ
        """,
    ),
)

SEQ = Column("seq", INTEGER, "The event that this row belongs to.", references="events.seq")

MESSAGES = Table(
    "messages",
    "world",
    "What was written in an event: the turns of a chat, a comment, a post, a direct message.",
    ("user_id", "seq", "turn"),
    (
        USER_ID,
        SEQ,
        Column("turn", INTEGER, "Counts from 0 within the event."),
        Column("speaker", TEXT, "`user`, `assistant` or a contact's id."),
        Column("text", TEXT, "The words."),
        Column("origin", TEXT, "`observed` is what the user typed, scrubbed.", vocabulary=Origin),
        Column(
            "writer",
            TEXT,
            "Which writer chose the words. Null for observed text.",
            nullable=True,
            vocabulary=("built_in", "phrasebook", "bespoke"),
        ),
    ),
    AsOfView(
        "What was written in those events.",
        """
        SELECT messages.* EXCLUDE (origin, writer), events.ts
        FROM messages JOIN events USING (user_id, seq) WHERE events.ts < t::TIMESTAMPTZ
        """,
    ),
)

CALENDAR = Table(
    "calendar",
    "world",
    "Changes to the calendar. An entry's last change before a time gives its state then.",
    ("user_id", "seq"),
    (
        USER_ID,
        SEQ,
        Column("entry_id", TEXT, "The entry that changes. It is also the event's `thread_id`."),
        Column("op", TEXT, "The kind of change.", vocabulary=CalendarOp),
        Column("title", TEXT, "The entry's title."),
        Column("kind", TEXT, "The part of life.", vocabulary=("work", "personal", "social", "health", "travel")),
        Column("starts_at", TIME, "When it starts, after this change."),
        Column("ends_at", TIME, "When it ends, after this change."),
        Column("city", TEXT, "Where it takes place."),
        Column("attendees", TEXTS, "The contacts who take part.", references="contacts.contact_id"),
    ),
    AsOfView(
        "The calendar as it stood: each entry after its last change, unless that removed it.",
        """
        SELECT calendar.* FROM calendar JOIN events USING (user_id, seq) WHERE events.ts < t::TIMESTAMPTZ
        QUALIFY seq = max(seq) OVER (PARTITION BY user_id, calendar.entry_id) AND calendar.op <> 'removed'
        """,
        order=("starts_at", "seq"),
    ),
)

STAYS = Table(
    "stays",
    "world",
    "Where each user is, without gaps. Invented.",
    ("user_id", "from_ts"),
    (
        USER_ID,
        Column("from_ts", TIME, "The start of the stay."),
        Column("to_ts", TIME, "Its end; null for the last.", nullable=True),
        Column("city", TEXT, "The city."),
        Column("region", TEXT, "Its state, in the United States; null elsewhere.", nullable=True),
        Column("country", TEXT, "Its country."),
        Column("latitude", REAL, "The city centre's latitude."),
        Column("longitude", REAL, "The city centre's longitude."),
        Column("timezone", TEXT, "The city's IANA time zone."),
        Column("away", FLAG, "Whether this is a trip."),
    ),
    AsOfView(
        "Stays begun by then. The current one has no end yet.",
        """
        SELECT * REPLACE (CASE WHEN to_ts < t::TIMESTAMPTZ THEN to_ts END AS to_ts)
        FROM stays WHERE from_ts < t::TIMESTAMPTZ
        """,
    ),
)

CONTACTS = Table(
    "contacts",
    "world",
    "The people in a user's life. Invented.",
    ("user_id", "contact_id"),
    (
        USER_ID,
        Column("contact_id", TEXT, "The contact's id."),
        Column("name", TEXT, "An invented name. No two of a user's contacts share a first name."),
        Column("closeness", TEXT, "How close they are.", vocabulary=("close", "acquaintance", "distant")),
        Column("known_from", TIME, "When the user's world first has this contact."),
    ),
    AsOfView("The people known by then.", "SELECT * FROM contacts WHERE known_from < t::TIMESTAMPTZ"),
)

PROFILES = Table(
    "profiles",
    "truth",
    "Each user's observed counts and invented traits. No trait is inferred from the log.",
    ("user_id",),
    (
        USER_ID,
        Column("n_observed", INTEGER, "Observed events."),
        Column("n_positive", INTEGER, "Observed events with a positive signal."),
        Column("n_generated", INTEGER, "Generated events."),
        Column("first_ts", TIME, "The first observed event."),
        Column("last_ts", TIME, "The last observed event."),
        Column("job", TEXT, "Invented: their job."),
        Column("education", TEXT, "Invented: their highest education, which suits the job."),
        Column("home_city", TEXT, "Invented: a city whose clocks fit their active hours."),
        Column("mobility", TEXT, "Invented: how much they travel."),
        Column("bio", TEXT, "Invented: a few words about themselves."),
        *(Column(trait, REAL, f"Invented: {trait}, of the Big Five, from 0 to 1.") for trait in BIG_FIVE),
        Column("tone", TEXT, "Invented: the tone of their writing."),
        Column("casing", TEXT, "Invented: whether they use capitals."),
        Column("punctuation", TEXT, "Invented: how they end a message."),
        Column("spelling", TEXT, "Invented: whether they shorten words."),
        Column("emoji", TEXT, "Invented: how often they use emoji."),
        *(
            Column(manner_column(feed), TEXT, f"Invented: how they act and write on {PLATFORMS[feed].title}.")
            for feed in FEEDS
        ),
        Column("life_end", TIME, "The time up to which the life has been generated.", nullable=True),
    ),
)

TOPIC_ID = Column("topic_id", INTEGER, "The topic.", references="topics.topic_id")

POST_TOPICS = Table(
    "post_topics",
    "truth",
    "What each generated post or ad is about. A post about everyday life has no row.",
    ("user_id", "seq"),
    (USER_ID, SEQ, TOPIC_ID),
)

DIRECTIVES = Table(
    "directives",
    "truth",
    "The `@ai` comments with which users steer their feeds. The observed feed does not obey them.",
    ("user_id", "seq"),
    (
        USER_ID,
        SEQ,
        TOPIC_ID,
        Column("direction", TEXT, "What the user asks for.", vocabulary=("more", "less")),
        Column("claim_id", TEXT, "The like or dislike behind it.", references="claims.claim_id"),
    ),
)

DM_THREADS = Table(
    "dm_threads",
    "truth",
    "Each exchange of direct messages, and whether it was answered.",
    ("user_id", "thread_id"),
    (
        USER_ID,
        Column("thread_id", TEXT, "The `thread_id` of its events."),
        Column("contact_id", TEXT, "The other party.", references="contacts.contact_id"),
        Column("opened_by", TEXT, "Who wrote first.", vocabulary=("user", "contact")),
        Column("needs_reply", FLAG, "Whether the first message asks something."),
        Column("first_seq", INTEGER, "The first message.", references="events.seq"),
        Column("reply_seq", INTEGER, "The answer; null if none came.", nullable=True, references="events.seq"),
        Column("topic_id", INTEGER, "Its topic, if it has one.", nullable=True, references="topics.topic_id"),
        Column(
            "left_waiting",
            FLAG,
            "Whether the contact still wants an answer at its end, whoever wrote last. Null unless its script says.",
            nullable=True,
        ),
        Column("gist", TEXTS, "With `left_waiting`, words of which any one names what it is about.", default=[]),
    ),
)

CALENDAR_ENTRIES = Table(
    "calendar_entries",
    "truth",
    "Why each entry is in the calendar.",
    ("user_id", "entry_id"),
    (
        USER_ID,
        Column("entry_id", TEXT, "The entry."),
        Column("seq", INTEGER, "The event that added it.", references="events.seq"),
        Column(
            "driver",
            TEXT,
            "`engagement` is an observed event that was put on the calendar.",
            vocabulary=("routine", "trip", "interest", "engagement", "storyline"),
        ),
        Column("claim_id", TEXT, "The like behind an `interest` entry.", nullable=True, references="claims.claim_id"),
    ),
)

CLASHES = Table(
    "clashes",
    "truth",
    "Every pair of entries, trips aside, that stood in the calendar together and overlap.",
    ("user_id", "seq", "other_seq"),
    (
        USER_ID,
        Column("seq", INTEGER, "The change that made the clash.", references="events.seq"),
        Column("other_seq", INTEGER, "The earlier change that placed the other entry.", references="events.seq"),
        Column("until", TIME, "When either entry next changed; null if neither did.", nullable=True),
    ),
)

TABLES = (
    *(USERS, ITEMS, EVENTS, MESSAGES, CALENDAR, STAYS, CONTACTS),
    *(PROFILES, POST_TOPICS, DIRECTIVES, DM_THREADS, CALENDAR_ENTRIES, CLASHES),
)
