"""What the launcher fixes before the graph runs: the key, the embedder, the tombstones, and the run's fingerprint."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from personaworlds.console import say, warn
from personaworlds.models.embedder import prepare_embedder
from personaworlds.models.endpoint import api_key
from personaworlds.pipeline.config import read_user_file
from personaworlds.pipeline.inputs import InputPlan
from personaworlds.pipeline.program import program_files
from personaworlds.pipeline.release.previous import PreviousVersion, identity, require_continuable
from personaworlds.pipeline.release.versions import StoredRelease, Version, newest, published_versions
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.workdir.folders import LAST_RUN_FILE, Folders, is_inside
from personaworlds.pipeline.workdir.keys import KEY_VARIABLE, KeySource, find_key, made_key_file, make_key
from personaworlds.pipeline.workdir.tombstones import Tombstones
from personaworlds.reader.release import VERSION
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings import Settings
from personaworlds.schemas.settings.writer import CONNECTION
from personaworlds.schemas.tables.storylines import SCRIPTS_USED
from personaworlds.transforms.privacy.spacy_ner import check_spacy_model
from personaworlds.transforms.topics import Embedder, load_taxonomy
from personaworlds.transforms.topics.overrides import Override, parse_overrides

REUSED_TABLES = ("topics", "topic_rules", "topic_terms", "topic_overrides")


def check_before_writing(
    settings: Settings, folders: Folders, local: bool, allow_new_key: bool, continue_: bool = False
) -> tuple[KeySource | None, Tombstones, str | None]:
    """Makes the checks that need no writing. Returns the key, if there is one yet, the tombstones and the taxonomy."""
    check_spacy_model(settings.privacy)
    _overrides(settings)
    last = newest(folders.out)
    if last and bool(last.manifest.synthetic) != settings.privacy.is_synthetic:
        theirs, ours = ("synthetic", "the log's own") if last.manifest.synthetic else ("the log's own", "synthetic")
        raise InputError(
            f"{folders.out} holds {theirs} histories, and this build would put {ours} ones beside them. "
            "Check privacy.preset, or name another --out."
        )
    may_make_key = local and folders.out.is_local and folders.work.is_local
    key = find_key(settings.privacy, folders.work if may_make_key else None)
    if key is None and not may_make_key:
        raise InputError(
            f"A key is never made up for a remote runner or folder. Set {KEY_VARIABLE} or privacy.key_uri."
        )
    if key and key.file and is_inside(key.file, folders.out):
        raise InputError("privacy.key_uri is inside --out, which is published. Keep the key somewhere private.")
    if key and key.public and (KEY_VARIABLE in os.environ or settings.privacy.key_uri):
        warn("The public preset uses a published key, not the one that you gave.")
    tombstones = Tombstones.load(folders.work, at_least=last.manifest.counts.tombstones if last else 0)
    if last and not allow_new_key and (key is None or key.fingerprint != last.manifest.fingerprints.key):
        raise InputError(
            f"Version {last.manifest.version} in {folders.out} was built with another key, so every pseudonym would "
            f"change. Give that key in {KEY_VARIABLE}, privacy.key_uri or {made_key_file(folders.work)}; "
            "or pass --allow-new-key."
        )
    if continue_:
        require_continuable(settings, last, key.fingerprint if key else None)
    return key, tombstones, _taxonomy(settings)


def prepare_job(
    settings: Settings,
    plan: InputPlan,
    folders: Folders,
    local: bool,
    allow_new_key: bool,
    allow_new_embedder: bool,
    continue_: bool = False,
    allow_shrink: bool = False,
    fresh: bool = False,
) -> tuple[Job, Embedder]:
    key, tombstones, taxonomy = check_before_writing(settings, folders, local, allow_new_key, continue_)
    if settings.writer.model and local and not folders.replies.exists():
        api_key(settings.writer)  # A cluster's workers have their own environment, and a cached rerun needs no key.
    embedder = prepare_embedder(settings.topics, warn)
    if (last := newest(folders.out)) and not allow_new_embedder:
        _require_same_embedder(embedder, last, "or pass --allow-new-embedder")
    topic_source = StoredRelease.read(settings.topics.from_) if settings.topics.from_ else None
    if topic_source:
        if settings.privacy.is_synthetic and not topic_source.manifest.synthetic:
            raise InputError(
                f"topics.from names {topic_source.folder}, whose topics may come from a few users' items. "
                "The anonymous preset reuses only the topics of an anonymous release."
            )
        _require_same_embedder(embedder, topic_source, "as topics.from needs it")
        _require_sound_topics(topic_source)
    prunes_topics = topic_source is not None and (bool(tombstones.marks) or _has_forgotten_users(topic_source))
    if key is None:
        key = make_key(folders.work)
        say(f"Made a pseudonym key and kept it in {key.file}. Keep it private, and keep it: later versions need it.")

    no_effect_on_rows: dict[str, Any] = {"checks": True, "source": True, "privacy": {"key_uri"}, "writer": CONNECTION}
    overrides = _overrides(settings)
    inputs = (plan.fingerprint, tombstones.marks, taxonomy, overrides, topic_source and topic_source.manifest.checksums)
    how = (settings.model_dump_json(exclude=no_effect_on_rows), key.fingerprint, embedder.fingerprint, prunes_topics)
    # Work left by another version of the program is not resumed.
    program = hashlib.sha256(b"".join(content for _, content in program_files())).hexdigest()

    def fingerprint(continued: StoredRelease | None) -> str:
        return hashlib.sha256(repr((inputs, how, program, continued and identity(continued))).encode()).hexdigest()[:16]

    continued = last if continue_ else None
    if continued and not fresh:
        continued = _version_to_continue(continued, folders, fingerprint)
    if continued:
        _require_sound_topics(continued)
        if SCRIPTS_USED.name not in continued.manifest.tables:
            warn(
                f"Version {continued.manifest.version} does not record the scripts that its lives used. Their past is "
                "kept, but no story of it goes on, and what follows may repeat or contradict it."
            )
        topic_source, prunes_topics = continued, bool(tombstones.marks or settings.privacy.remove_names)
    elif last and last.manifest.continues:
        warn(f"Version {last.manifest.version} continues an earlier one. Without --continue, its people start anew.")
    compared = None if settings.privacy.is_synthetic else continued or last
    topics_from = topic_source.folder if topic_source else None
    job = Job(
        folders.runs / fingerprint(continued),
        folders.work,
        settings,
        plan,
        key,
        tombstones,
        taxonomy,
        topics_from,
        overrides,
        prunes_topics,
        PreviousVersion(compared, continued is not None, allow_shrink) if compared else None,
    )
    return job, embedder


def _version_to_continue(
    last: StoredRelease, folders: Folders, fingerprint: Callable[[StoredRelease | None], str]
) -> StoredRelease | None:
    """The newest version, unless this very run made it. A rerun goes on from where the first run did.

    So it is up to date at once, and can mend its version. From the newest version it would reach the same bytes.
    """
    origin, file = last.manifest.continues, folders.work / LAST_RUN_FILE
    if not file.exists() or (origin and Version.parse(origin.version) not in published_versions(folders.out)):
        return last
    earlier = StoredRelease.read(folders.out / origin.version) if origin else None
    with suppress(ValueError, KeyError, TypeError):
        record = json.loads(file.read_bytes())
        if (record["run"], record["version"]) == (fingerprint(earlier), last.manifest.version):
            return earlier
    return last


def _require_sound_topics(source: StoredRelease) -> None:
    files = source.files
    files.require_sound(path for name in REUSED_TABLES if name in source.manifest.tables for path in files.paths(name))


def _has_forgotten_users(source: StoredRelease) -> bool:
    """Whether anyone was forgotten from this release or a later one beside it, whose work folder may not be ours."""
    latest = newest(source.folder.parent) if VERSION.fullmatch(source.folder.name) else None
    return any(release.manifest.counts.tombstones for release in (source, latest) if release)


def _require_same_embedder(embedder: Embedder, earlier: StoredRelease, otherwise: str) -> None:
    if embedder.fingerprint != earlier.manifest.fingerprints.embedder:
        raise InputError(
            f"{earlier.folder} was built with the embedder {earlier.manifest.embedder}, and this build's "
            f"({embedder.name}) differs, so the topics would change. Get that one with topics.embedder, {otherwise}."
        )


def _overrides(settings: Settings) -> tuple[Override, ...]:
    file = settings.topics.overrides
    return parse_overrides(read_user_file(file, "the overrides file"), file) if file else ()


def _taxonomy(settings: Settings) -> str | None:
    if settings.topics.taxonomy is None:
        return None
    text = read_user_file(settings.topics.taxonomy, "the taxonomy")
    try:
        load_taxonomy(text)
    except InputError as error:
        raise InputError(f"{settings.topics.taxonomy}: {error}") from None
    return text
