"""What the launcher fixes before the graph runs: the key, the embedder, the tombstones, and the run's fingerprint."""

import hashlib
import os
from typing import Any

from personaworlds.console import say, warn
from personaworlds.models.embedder import prepare_embedder
from personaworlds.models.endpoint import api_key
from personaworlds.pipeline.config import read_user_file
from personaworlds.pipeline.program import program_digest
from personaworlds.pipeline.release.versions import StoredRelease, newest
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.workdir.folders import Folders, is_inside
from personaworlds.pipeline.workdir.keys import KEY_VARIABLE, KeySource, find_key, made_key_file, make_key
from personaworlds.pipeline.workdir.tombstones import Tombstones
from personaworlds.reader.release import VERSION
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings import Settings
from personaworlds.schemas.settings.writer import CONNECTION
from personaworlds.transforms.privacy.spacy_ner import check_spacy_model
from personaworlds.transforms.topics import Embedder, load_taxonomy
from personaworlds.transforms.topics.overrides import Override, parse_overrides

REUSED_TABLES = ("topics", "topic_rules", "topic_terms", "topic_overrides")


def check_before_writing(
    settings: Settings, folders: Folders, local: bool, allow_new_key: bool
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
    return key, tombstones, _taxonomy(settings)


def prepare_job(
    settings: Settings,
    input_fingerprint: str,
    folders: Folders,
    local: bool,
    allow_new_key: bool,
    allow_new_embedder: bool,
) -> tuple[Job, Embedder]:
    key, tombstones, taxonomy = check_before_writing(settings, folders, local, allow_new_key)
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
        files = topic_source.files
        files.require_sound(
            path for name in REUSED_TABLES if name in files.manifest["tables"] for path in files.paths(name)
        )
    prunes_topics = topic_source is not None and (bool(tombstones.marks) or _has_forgotten_users(topic_source))
    if key is None:
        key = make_key(folders.work)
        say(f"Made a pseudonym key and kept it in {key.file}. Keep it private, and keep it: later versions need it.")

    no_effect_on_rows: dict[str, Any] = {"checks": True, "source": True, "privacy": {"key_uri"}, "writer": CONNECTION}
    overrides = _overrides(settings)
    inputs = (
        input_fingerprint,
        tombstones.marks,
        taxonomy,
        overrides,
        topic_source and topic_source.manifest.checksums,
    )
    how = (settings.model_dump_json(exclude=no_effect_on_rows), key.fingerprint, embedder.fingerprint, prunes_topics)
    # Work left by another version of the program is not resumed.
    fingerprint = hashlib.sha256(repr((inputs, how, program_digest())).encode()).hexdigest()[:16]
    topics_from = topic_source.folder if topic_source else None
    job = Job(
        folders.runs / fingerprint,
        folders.work,
        settings,
        None,
        key,
        tombstones,
        taxonomy,
        topics_from,
        overrides,
        prunes_topics,
    )
    return job, embedder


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
