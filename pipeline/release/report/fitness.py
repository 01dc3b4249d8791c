"""Whether a release is fit to publish, in plain words: who is identifiable, who got a persona, and any warning."""

from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, Literal

from duckdb import DuckDBPyConnection

from personaworlds.console import counted
from personaworlds.models.embedder import LEXICAL_LIMITS
from personaworlds.pipeline.inputs import BAD_REASONS
from personaworlds.pipeline.release.build_warnings import odd_dates_warning, textless_warning, writer_warnings
from personaworlds.pipeline.release.coverage import LOW_SHARE, advice, coverage_lines, language_warning
from personaworlds.pipeline.release.documents.source import Source
from personaworlds.pipeline.release.report.reading import FINAL_CLAIMS
from personaworlds.schemas.manifest import Manifest
from personaworlds.schemas.settings.topics import LEXICAL

Level = Literal["good", "caution", "stop"]
FIGURES = f"""
    FROM (SELECT count(*) AS profiles, min(first_ts) AS first, max(last_ts) AS last FROM profiles),
        (SELECT count(DISTINCT user_id) FILTER (kind = 'interest') AS with_interest,
            count(DISTINCT user_id) FILTER (kind = 'interest' AND held) AS holding,
            count(*) FILTER (sensitive) AS sensitive_claims, count(*) FILTER (basis = 'evidence_rule') AS untested
        FROM ({FINAL_CLAIMS})),
        (SELECT count(*) AS items, count(*) FILTER (text = '') AS without_text FROM items WHERE origin = 'observed'),
        (SELECT count(*) AS typed FROM messages WHERE origin = 'observed')"""


@dataclass(frozen=True)
class Finding:
    """In its text, what stands between backticks is a setting or a command."""

    level: Level
    headline: str
    facts: list[str]
    remedies: list[str] = field(default_factory=list)


def fitness(manifest: Manifest, database: DuckDBPyConnection) -> dict[str, Any]:
    figures = database.sql(FIGURES).pl().row(0, named=True)
    findings = {
        "identifiability": _audit(manifest) if manifest.synthetic else _linkability(manifest, figures),
        "personas": _personas(manifest, figures),
        "warnings": _warnings(manifest, figures),
    }
    return {"verdict": _verdict(manifest, findings)} | {name: asdict(found) for name, found in findings.items()}


def _verdict(manifest: Manifest, findings: dict[str, Finding]) -> dict[str, str]:
    if Source.of(manifest).sharing_ban:
        return {"level": "stop", "text": "Do not share this release: the terms of its source forbid it."}
    if _has_public_key(manifest):
        return {"level": "stop", "text": "Publish this release only if the log itself is already public."}
    if not manifest.synthetic:
        return {"level": "stop", "text": "This release is personal data. Share it only with those who may see the log."}
    if any(found.level != "good" for found in findings.values()):
        return {"level": "caution", "text": "Its people are synthetic. Settle the points below before you publish it."}
    return {"level": "good", "text": "Its people are synthetic, and the build found nothing against publishing it."}


def _linkability(manifest: Manifest, figures: dict[str, Any]) -> Finding:
    uniqueness = manifest.privacy["uniqueness"]
    two, four = (_percent(uniqueness[f"given_{n}_pairs"]["share"]) for n in (2, 4))
    facts = [
        f"That takes knowing two items that they engaged with, and the day of each. With four, it is {four}. "
        f"Whoever finds a user learns their whole history. Tried on {counted(uniqueness['users_probed'], 'user')}."
    ]
    remedies = ["To publish openly, build with `privacy.preset=anonymous`, which draws synthetic people instead."]
    if _has_public_key(manifest):
        facts.append("Ids are hashed with a published key, so anyone with the log can match them to its own.")
    if manifest.settings["privacy"]["preset"] == "strict":
        facts.append("The `strict` preset has removed text and detail, but a history is still its owner's.")
    else:
        remedies.append("The `strict` preset removes text and detail, but does not make a history anonymous.")
    if typed := figures["typed"]:
        facts.append(f"It holds {counted(typed, 'message')} that users typed. Even scrubbed, text can identify them.")
        remedies.append("Leave typed text out with `privacy.user_text=drop`.")
    if sensitive := figures["sensitive_claims"]:
        facts.append(f"It makes {counted(sensitive, 'claim')} on sensitive topics, such as health or religion.")
        remedies.append("Make no such claims with `privacy.sensitive=no_claims`.")
    return Finding("stop", f"{two} of users can be singled out", facts, remedies)


def _audit(manifest: Manifest) -> Finding:
    assert manifest.synthetic
    audit = manifest.synthetic.audit
    facts = [
        "Its people were drawn from a model of the whole log.",
        f"An attacker who knows {audit.known_items} of someone's items tells a user of the log from a stranger "
        f"{audit.membership_auc.value:.0%} of the time, where guessing gives 50%.",
    ]
    remedies = ["The protection is measured, not proven. Read the audit under Privacy, and the topics' sample items."]
    return Finding("good", "No user's own history is in it", facts, remedies)


def _personas(manifest: Manifest, figures: dict[str, Any]) -> Finding:
    users, with_interest = figures["profiles"], figures["with_interest"]
    facts = [f"{with_interest:,} of {counted(users, 'user')} got at least one like or dislike."]
    if lapsed := with_interest - figures["holding"]:
        facts.append(f"For {lapsed:,} of them, all had faded by the end of their history.")
    if manifest.blind:
        facts.append(f"This blind copy withholds the claims of {counted(manifest.counts.users - users, 'test user')}.")
    if manifest.coverage:
        with_topic, with_stance = coverage_lines(manifest.coverage).values()
        facts.append(f"There is a topic for {with_topic}, and a like or dislike for {with_stance}.")
    if manifest.embedder == LEXICAL:  # The manifest does not say whether it was chosen, or the model was out of reach.
        facts.append(f"Topics were learned without a model, by the {LEXICAL} embedder, {LEXICAL_LIMITS}")
    if untested := figures["untested"]:
        facts.append(f"The log was too small to test {counted(untested, 'claim')}.")
    share, remedies = with_interest / max(users, 1), advice(manifest)
    level: Level = "caution" if remedies or share < LOW_SHARE else "good"
    return Finding(level, f"{_percent(share)} of users got a persona", facts, remedies)


def _warnings(manifest: Manifest, figures: dict[str, Any]) -> Finding:
    source = Source.of(manifest)
    built = datetime.fromisoformat(manifest.created_at)
    possible = [
        source.sharing_ban,
        source.missing_terms,
        language_warning(manifest.languages),
        figures["profiles"] and odd_dates_warning(figures["first"], figures["last"], built),
        _bad_rows_warning(manifest),
        textless_warning(figures["without_text"], figures["items"]),
        *(writer_warnings(manifest.writer) if manifest.writer else ()),
        *(
            f"Expected, but not so: “{check.description}” Found: {'; '.join(check.detail.splitlines())}."
            for check in manifest.checks
            if not check.passed
        ),
    ]
    if warnings := [warning for warning in possible if warning]:
        level: Level = "stop" if source.sharing_ban else "caution"
        return Finding(level, f"The build gave {counted(len(warnings), 'warning')}", warnings)
    return Finding("good", "The release records no warning", [f"All of its {len(manifest.checks)} checks hold."])


def _bad_rows_warning(manifest: Manifest) -> str | None:
    bad = {reason: count for reason, count in manifest.counts.dropped.items() if reason in BAD_REASONS}
    reasons = ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in bad.items())
    return f"{counted(sum(bad.values()), 'row')} could not be used: {reasons}." if bad else None


def _has_public_key(manifest: Manifest) -> bool:
    return bool(manifest.settings["privacy"]["preset"] == "public")


def _percent(share: float) -> str:
    """Rounding never turns some into none, or most into all."""
    if 0 < share < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < share < 1 else f"{share:.0%}"
