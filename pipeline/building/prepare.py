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
from personaworlds.pipeline.building.model_usage import cost_estimate
from personaworlds.pipeline.building.request import Request
from personaworlds.pipeline.config import read_user_file
from personaworlds.pipeline.program import program_digest
from personaworlds.pipeline.release.previous import PreviousVersion, identity, require_continuable
from personaworlds.pipeline.release.versions import StoredRelease, Version, newest, published_versions
from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.workdir.folders import LAST_RUN_FILE, Folders, is_inside
from personaworlds.pipeline.workdir.keys import KEY_VARIABLE, KeySource, find_key, made_key_file, make_key
from personaworlds.pipeline.workdir.layout import RUNS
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
    settings: Settings, request: Request, local: bool
) -> tuple[KeySource | None, Tombstones, str | None]:
    """Makes the checks that need no writing. Returns the key, if there is one yet, the tombstones and the taxonomy."""
    check_spacy_model(settings.privacy)
    _overrides(settings)
    folders = request.folders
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
    if last and not request.allow_new_key and (key is None or key.fingerprint != last.manifest.fingerprints.key):
        raise InputError(
            f"Version {last.manifest.version} in {folders.out} was built with another key, so every pseudonym would "
            f"change. Give that key in {KEY_VARIABLE}, privacy.key_uri or {made_key_file(folders.work)}; "
            "or pass --allow-new-key."
        )
    if request.continue_:
        require_continuable(settings, last, key.fingerprint if key else None)
    return key, tombstones, _taxonomy(settings)


def prepare_job(
    settings: Settings, input_fingerprint: str, request: Request, local: bool, fresh: bool = False
) -> tuple[Job, Embedder]:
    """The job, still without its plan of the input, and its embedder."""
    folders = request.folders
    key, tombstones, taxonomy = check_before_writing(settings, request, local)
    if settings.writer.model and local and not folders.replies.exists():
        api_key(settings.writer)  # A cluster's workers have their own environment, and a cached rerun needs no key.
    embedder = prepare_embedder(settings.topics, warn)
    if (last := newest(folders.out)) and not request.allow_new_embedder:
        _require_same_embedder(embedder, last, "or pass --allow-new-embedder")
    topic_source = _topic_source(settings, embedder)
    prunes_topics = topic_source is not None and (bool(tombstones.marks) or _has_forgotten_users(topic_source))
    if key is None:
        key = make_key(folders.work)
        say(f"Made a pseudonym key and kept it in {key.file}. Keep it private, and keep it: later versions need it.")

    no_effect_on_rows: dict[str, Any] = {"checks": True, "source": True, "privacy": {"key_uri"}, "writer": CONNECTION}
    overrides, reused = _overrides(settings), topic_source and topic_source.manifest.checksums
    inputs = (input_fingerprint, tombstones.marks, taxonomy, overrides, reused)
    how = (settings.model_dump_json(exclude=no_effect_on_rows), key.fingerprint, embedder.fingerprint, prunes_topics)

    def fingerprint(continued: StoredRelease | None) -> str:
        """Work left by another version of the program is not resumed."""
        described = repr((inputs, how, program_digest(), continued and identity(continued)))
        return hashlib.sha256(described.encode()).hexdigest()[:16]

    continued = last if request.continue_ else None
    if continued and not fresh:
        continued = _version_to_continue(continued, folders, fingerprint)
    _warn_of_a_break(last, continued)
    if continued:
        _require_sound_topics(continued)
        topic_source, prunes_topics = continued, bool(tombstones.marks or settings.privacy.remove_names)
    compared = None if settings.privacy.is_synthetic else continued or last
    job = Job(
        folder=folders.runs / fingerprint(continued),
        work=folders.work,
        settings=settings,
        inputs=None,
        key=key,
        tombstones=tombstones,
        taxonomy=taxonomy,
        topics_from=topic_source.folder if topic_source else None,
        overrides=overrides,
        prunes_topics=prunes_topics,
        previous=PreviousVersion(compared, continued is not None, request.allow_shrink) if compared else None,
    )
    return job, embedder


def start_run(job: Job, folders: Folders, resume: bool) -> None:
    """Deletes the unfinished runs, but for this one if it is resumed, and saves the job."""
    if job.settings.writer.model:
        say(cost_estimate(job.settings, folders))
    resume = resume and job.fits_saved_work()
    RUNS.at(folders.runs).delete(lambda path: not (resume and path.startswith(job.folder.name)))
    job.save()


def _topic_source(settings: Settings, embedder: Embedder) -> StoredRelease | None:
    if not settings.topics.from_:
        return None
    source = StoredRelease.read(settings.topics.from_)
    if settings.privacy.is_synthetic and not source.manifest.synthetic:
        raise InputError(
            f"topics.from names {source.folder}, whose topics may come from a few users' items. "
            "The anonymous preset reuses only the topics of an anonymous release."
        )
    _require_same_embedder(embedder, source, "as topics.from needs it")
    _require_sound_topics(source)
    return source


def _warn_of_a_break(last: StoredRelease | None, continued: StoredRelease | None) -> None:
    if continued and SCRIPTS_USED.name not in continued.manifest.tables:
        warn(
            f"Version {continued.manifest.version} does not record the scripts that its lives used. Their past is "
            "kept, but no story of it goes on, and what follows may repeat or contradict it."
        )
    if not continued and last and last.manifest.continues:
        warn(f"Version {last.manifest.version} continues an earlier one. Without --continue, its people start anew.")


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
