"""Says how much of the log has topics and interests, with advice, and warns of languages that go unscreened."""

from personaworlds.console import counted
from personaworlds.schemas.manifest import ACTIVE_EVENTS, Coverage, Manifest
from personaworlds.transforms.text.languages import ENGLISH

# Below half, a typical engagement says nothing of a taste, or a typical active user has no persona.
LOW_SHARE = 0.5
# A cause is named if it accounts for this share of the engagements.
NOTABLE_SHARE = 0.25
# With fewer active users than this share of all, their figure would not describe the log.
FEW_ACTIVE_SHARE = 0.05
# More than the foreign titles of an English catalogue.
UNSCREENED_SHARE = 0.15


def coverage_lines(coverage: Coverage) -> dict[str, str]:
    """The summary's lines, by their heading."""
    active, share = f"{ACTIVE_EVENTS} or more events", _interest_share(coverage)
    if _few_are_active(coverage):
        interest = f"{share:.0%} of all users (too few have {active} to judge by them)"
    else:
        interest = f"{share:.0%} of the {counted(coverage.active_users, 'user')} with {active}"
    return {"With a topic": f"{coverage.topic_share:.0%} of observed events", "With an interest": interest}


def advice(manifest: Manifest) -> list[str]:
    """The likely causes of a low share, each with its remedy. Empty if both shares are good."""
    coverage, lines = manifest.coverage, []
    if coverage is None:
        return []
    few_topics = coverage.topic_share < LOW_SHARE
    few_interests = _interest_share(coverage) < LOW_SHARE
    if not (few_topics or few_interests):
        return []
    privacy = manifest.settings["privacy"]
    if (textless := 1 - coverage.events_with_text / coverage.events) >= NOTABLE_SHARE:
        remedy = "Pass a catalogue with --items, or name the text's column in input.columns.object_text."
        if privacy["item_text"] == "common_tags":
            remedy = "privacy.item_text=common_tags keeps only tags that many users met: give the items tags."
        lines.append(f"{textless:.0%} of events are on items without text. {remedy}")
    elif few_topics:
        lines.append(
            "Many items' texts fit no topic. Add descriptions or tags to them, or name a column of categories in "
            "items.columns.categories."
        )
    if not few_interests:
        return lines
    sensitive = (coverage.sensitive_events or 0) / coverage.events
    if sensitive >= NOTABLE_SHARE and privacy["sensitive"] == "no_claims":
        lines.append(
            f"{sensitive:.0%} of events are on sensitive items, which support no claim. If such claims may be "
            "published, set privacy.sensitive=keep."
        )
    if _few_are_active(coverage):
        average = counted(round(coverage.events / coverage.users), "event")
        lines.append(
            f"Histories are short: {average} a user on average. Export a longer period, or more kinds of action."
        )
    return lines or [
        "Few users differ clearly from the rest on these topics. Longer histories, more users, or a column of "
        "categories in items.columns.categories may show more."
    ]


def language_warning(languages: dict[str, float]) -> str | None:
    """A warning if much of the item text is not English, the only language of the sensitive words."""
    others = {code: share for code, share in languages.items() if code != ENGLISH}
    if sum(others.values()) < UNSCREENED_SHARE:
        return None
    from iso639 import Lang

    named = ", ".join(f"{Lang(code).name.partition(' (')[0]} ({share:.0%})" for code, share in others.items())
    return (
        f"Much of the item text is in {named}. The sensitivity flags know only English, so claims about health, "
        "religion or politics may be published unflagged. Before sharing, run `personaworlds topics RELEASE --draft "
        "FILE`, mark the sensitive topics there, and build again with --set topics.overrides=FILE. An English "
        "translation in the items' text is screened too."
    )


def _few_are_active(coverage: Coverage) -> bool:
    return coverage.active_users < FEW_ACTIVE_SHARE * coverage.users


def _interest_share(coverage: Coverage) -> float:
    if _few_are_active(coverage):
        return coverage.users_with_interest / coverage.users
    return coverage.active_users_with_interest / coverage.active_users
