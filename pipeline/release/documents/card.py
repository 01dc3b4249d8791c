"""A release's README.md: a Hugging Face dataset card, filled in from the manifest and the table definitions."""

import math
import re
from collections.abc import Iterator
from string import Template
from typing import Any

import yaml

from personaworlds.console import counted, one_line
from personaworlds.pipeline.release.documents.markdown import column_reference, markdown_table
from personaworlds.pipeline.release.documents.source import Source, link
from personaworlds.pipeline.release.documents.synthetic import synthetic_section
from personaworlds.pipeline.release.parquet import ROW_GROUP, checksum
from personaworlds.pipeline.release.validation.scope import Scope
from personaworlds.schemas.manifest import Blind, CheckResult, Manifest
from personaworlds.schemas.package_data import read_text
from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.schemas.synthesis import NOTICE
from personaworlds.schemas.table import Table

FOLDERS = ("world", "tasks", "truth")
MAIN_TABLE = "events"
SIZES = ("1K", "10K", "100K", "1M", "10M", "100M", "1B", "10B", "100B", "1T")
# Markdown's and HTML's markup, and the dollar that opens a formula on GitHub. A table's cells escape their own bars.
MARKUP = re.compile(r"[\\`*_\[\]<>&#~$]")
# Only a synthetic release has an audit, whose table shows these.
AUDIT_CEILINGS = ("max_membership_auc", "max_extra_revealed", "max_near_copies")
PSEUDONYMIZED = {
    "synthetic": "",
    "origin": "from an engagement log",
    "kept": "Kept, each as one observed event",
    "observed_means": "The user, item, time and signal of each event whose `origin` is `observed`, and the text of "
    "items and messages so marked, all after the privacy steps below",
}
SYNTHETIC = {
    "synthetic": f"> **{NOTICE}**\n\n",
    "origin": "drawn from that model",
    "kept": "Kept for the model, and not published",
    "observed_means": "Nothing of any person. Here `observed` marks the synthetic engagements, and where a column's "
    "description speaks of the log, it means those. An item is one that many users share, or is made of shared tags",
}


def dataset_card(manifest: Manifest) -> str:
    source, tables, counts = Source.of(manifest), described_tables(manifest), manifest.counts
    dropped = [(f"Dropped as `{reason}`", count) for reason, count in counts.dropped.items()]
    wording, observed = SYNTHETIC if manifest.synthetic else PSEUDONYMIZED, manifest.observed_events
    funnel = [("Read", counts.rows_in), *dropped, (wording["kept"], counts.rows_kept)]
    contents = [(f"`{t.folder}/{t.name}`", f"{manifest.tables[t.name].rows:,}", t.description) for t in tables]
    body = Template(read_text(__package__, "card.md")).substitute(
        wording,
        title=escaped(source.title),
        ban=f"> **Warning.** {escaped(source.sharing_ban)}\n\n" if source.sharing_ban else "",
        blind=_blind_notice(manifest.blind) if manifest.blind else "",
        version=manifest.version,
        date=manifest.created_at[:10],
        program=manifest.software["personaworlds"],
        users=counted(counts.users, "user"),
        observed=counted(observed, "event"),
        generated=f"{manifest.tables[MAIN_TABLE].rows - observed:,}",
        claims=counted(manifest.tables["claims"].rows, "claim"),
        source="\n\n".join(_source(source)),
        croissant_gaps=_croissant_gaps(source),
        funnel=markdown_table(("Rows of the log", "Count"), ((step, f"{count:,}") for step, count in funnel)),
        tables=markdown_table(("Table", "Rows", "Holds"), contents),
        privacy=_privacy(manifest).rstrip(),
        checks=markdown_table(("Check", "Result", "What must hold"), map(_check_row, manifest.checks)),
        fdr=f"{manifest.settings['claims']['fdr']:g}",
        embedder=escaped(manifest.embedder),
        more_limits="".join(f"- {limit}\n" for limit in _more_limits(manifest)),
        columns="\n\n".join(f"### {table.folder}/{table.name}\n\n{column_reference(table)}" for table in tables),
    )
    front = yaml.safe_dump(_front_matter(manifest, source, tables), sort_keys=False, allow_unicode=True, width=math.inf)
    return f"---\n{front}---\n\n{body}"


def described_tables(manifest: Manifest) -> list[Table]:
    return sorted(Scope.of(manifest).tables.values(), key=lambda table: FOLDERS.index(table.folder))


def escaped(text: object) -> str:
    """Text escaped for the middle of a line of Markdown."""
    return MARKUP.sub(r"\\\g<0>", one_line(text))


def _blind_notice(blind: Blind) -> str:
    return (
        Template(read_text(__package__, "blind.md")).substitute(
            tasks=counted(blind.tasks, "test task"),
            left_out=", ".join(f"`{name}`" for name in blind.left_out) or "none",
            command=blind.scoring_command,
        )
        + "\n"
    )


def _front_matter(manifest: Manifest, source: Source, tables: list[Table]) -> dict[str, Any]:
    terms = {"license": source.license_id or "unknown"}
    if source.license and not source.license_id:
        terms = {"license": "other", "license_details": source.license}
    return {
        "pretty_name": source.title,
        **terms,
        "tags": ["personalization", "memory", "personaworlds", *(["synthetic"] if manifest.synthetic else [])],
        "annotations_creators": ["machine-generated"],
        "size_categories": [_size_category(manifest.tables[MAIN_TABLE].rows)],
        # `datasets` cannot load a table without rows.
        "configs": [_config(table, manifest) for table in tables if manifest.tables[table.name].rows],
    }


def _config(table: Table, manifest: Manifest) -> dict[str, Any]:
    sums = "".join(manifest.checksums[table.file(part)] for part in range(table.parts(manifest.shards)))
    return {
        "config_name": table.name,
        **({"default": True} if table.name == MAIN_TABLE else {}),
        # `datasets` knows a local folder by its name and configs, and would serve another 1.0.0's rows from its cache.
        "description": f"{table.description} Fingerprint {checksum(sums.encode())[:16]}.",
        # Left to itself it takes the size of a file's first row group, and fails on an empty part.
        "batch_size": ROW_GROUP,
        "data_files": [{"split": "train", "path": file_pattern(table)}],
    }


def file_pattern(table: Table) -> str:
    return f"{table.folder}/{table.name}/*.parquet"


def _size_category(rows: int) -> str:
    step = len(str(rows)) - 3
    return "n<1K" if step < 1 else f"{SIZES[step - 1]}<n<{SIZES[step]}"


def _source(source: Source) -> Iterator[str]:
    if source.missing_terms:
        yield f"> **Warning.** {source.missing_terms}"
    facts = {
        "Source": escaped(source.name),
        "Home page": _linked(source.url),
        "Licence": escaped(source.license),
        "Further terms": escaped(source.terms),
        "Credit": escaped(source.credit),
        "Released by": escaped(", ".join(filter(None, (source.release_author, source.release_organization)))),
        "Released at": _linked(source.release_url),
    }
    if lines := [f"- **{label}:** {text}" for label, text in facts.items() if text]:
        yield "\n".join(lines)
    yield "This data is derived from the source and changed as described below. The source's terms apply to it."


def _linked(url: str) -> str:
    return f"<{link(url)}>" if link(url) else escaped(url)


def _croissant_gaps(source: Source) -> str:
    required = {
        "`license` (`source.license`)": source.license,
        "`url` (`source.release_url`)": source.release_url,
        "`creator` (`source.release_author` or `source.release_organization`)": source.release_author
        or source.release_organization,
    }
    missing = ", ".join(name for name, value in required.items() if not value)
    return f" It lacks what Croissant requires and the settings did not give: {missing}." if missing else ""


def _privacy(manifest: Manifest) -> str:
    protections = markdown_table(("Setting", "Value", "Meaning"), _protections(manifest))
    if manifest.synthetic:
        return synthetic_section(manifest.synthetic, manifest.settings["privacy"], protections)
    return Template(read_text(__package__, "pseudonymized.md")).substitute(
        ids=_ids(manifest), protections=protections, report="\n\n".join(_privacy_report(manifest.privacy))
    )


def _ids(manifest: Manifest) -> str:
    if manifest.settings["privacy"]["preset"] == "public":
        return "Its ids are hashed with a published key, so **anyone with the log can match them to the log's own**."
    return f"Its ids are hashed with a secret key, whose fingerprint is `{manifest.fingerprints.key}`."


def _protections(manifest: Manifest) -> Iterator[tuple[str, str, str]]:
    for name, field in PrivacySettings.model_fields.items():
        value = manifest.settings["privacy"].get(name)
        if value not in (None, []) and name not in ("preset", "key_uri", *AUDIT_CEILINGS):
            yield f"`privacy.{name}`", escaped(str(value).lower()), field.description or ""


def _privacy_report(report: dict[str, Any]) -> Iterator[str]:
    if not report:
        return
    removed = ", ".join(f"{count:,} `{kind}`" for kind, count in report["redactions"].items())
    yield f"Placeholders that stand for removed details in observed text: {removed or 'none'}."
    uniqueness = report["uniqueness"]
    yield (
        "Someone who knows a few items that a person met, and on which days, may be able to pick that person out. "
        f"This was tried on {counted(uniqueness['users_probed'], 'user')}:"
    )
    rows = [
        (match[1], f"{found['unique_users']:,}", f"{found['share']:.1%}")
        for name, found in uniqueness.items()
        if (match := re.fullmatch(r"given_(\d+)_pairs", name))
    ]
    yield markdown_table(("Known (item, day) pairs", "Users singled out", "Share"), rows)


def _check_row(check: CheckResult) -> tuple[str, str, str]:
    result = "passed" if check.passed else f"**warning:** {escaped('; '.join(check.detail.splitlines()))}"
    return f"`{check.name}`", result, check.description


def _more_limits(manifest: Manifest) -> Iterator[str]:
    if manifest.dates_only:
        yield "Observed events have dates but no times of day, so their order within a day means nothing."
    if manifest.counts.tombstones and not manifest.synthetic:
        yield (
            f"{counted(manifest.counts.tombstones, 'user')} asked to be left out. Unless this version was built anew "
            "since, the topics and the privacy figures still count them."
        )
