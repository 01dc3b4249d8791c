"""Google Cloud Dataflow, whose workers share nothing with this machine but buckets."""

import importlib
import ipaddress
import math
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from apache_beam.options.pipeline_options import GoogleCloudOptions, PipelineOptions, SetupOptions, WorkerOptions
from apache_beam.options.pipeline_options_validator import PipelineOptionsValidator

from personaworlds.models.endpoint import key_variable
from personaworlds.pipeline.remote.scratch import scratch_folder
from personaworlds.pipeline.remote.wheel import write_wheel
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings import Settings
from personaworlds.schemas.settings.writer import ModelSettings
from personaworlds.storage.location import Location

# Without --workers. A gigabyte is some minutes' work, about what it takes to start a machine.
BYTES_PER_MACHINE = 2**30
MOST_MACHINES_UNASKED = 16


def configure_dataflow(
    options: PipelineOptions,
    workers: int | None,
    places: Sequence[tuple[str, Location]],
    work: Location,
    settings: Settings,
    input_bytes: int,
) -> None:
    cloud = options.view_as(GoogleCloudOptions)
    pool, setup = options.view_as(WorkerOptions), options.view_as(SetupOptions)
    if work.scheme == "gs":
        cloud.temp_location = cloud.temp_location or str(work / "dataflow")
    faults = [*_worker_faults(places, settings, pool, setup), *_cloud_faults(cloud, work), *_library_faults()]
    if faults:
        raise InputError("\n  ".join(["--runner dataflow cannot start:", *faults]))
    cloud.staging_location = cloud.staging_location or cloud.temp_location
    machines = min(max(1, math.ceil(input_bytes / BYTES_PER_MACHINE)), pool.max_num_workers or MOST_MACHINES_UNASKED)
    pool.num_workers = pool.num_workers or workers or machines
    if not pool.max_num_workers:
        # The autoscaler goes by the flow of elements, and each of ours stands for much work.
        pool.autoscaling_algorithm = pool.autoscaling_algorithm or "NONE"
    if not setup.setup_file:
        # Workers run `pip install` on the wheel, which would go to an index for any version that the image lacks.
        wheel = write_wheel(scratch_folder(), with_dependencies=not pool.sdk_container_image)
        setup.extra_packages = [*(setup.extra_packages or []), str(wheel)]


def job_notice(result: Any, options: PipelineOptions) -> str | None:
    """What to tell of the job that `Pipeline.run` has returned; None unless Dataflow has taken it."""
    if not getattr(result, "has_job", False):
        return None
    cloud, machines = options.view_as(GoogleCloudOptions), options.view_as(WorkerOptions).num_workers
    return (
        f"Dataflow job {result.job_id()} starts with --workers {machines}: "
        f"https://console.cloud.google.com/dataflow/jobs/{cloud.region}/{result.job_id()}?project={cloud.project}"
    )


def _worker_faults(
    places: Sequence[tuple[str, Location]], settings: Settings, pool: WorkerOptions, setup: SetupOptions
) -> Iterator[str]:
    """What only this machine has. The user's own image is trusted to bring variables and packages."""
    privacy, writer, has_image = settings.privacy, settings.writer, bool(pool.sdk_container_image)
    if privacy.preset != "public":
        if privacy.key_uri and not Location.of(privacy.key_uri).is_local:
            places = [*places, ("privacy.key_uri", Location.of(privacy.key_uri))]
        else:
            yield (
                "Workers cannot see this machine's key. Put it in a bucket and add "
                "--set privacy.key_uri=gs://BUCKET/FILE."
            )
    if writer.model:
        yield from _model_faults(writer, has_image)
        if writer.api_key_uri and not Location.of(writer.api_key_uri).is_local:
            places = [*places, ("writer.api_key_uri", Location.of(writer.api_key_uri))]
    for role, place in places:
        if place.is_local:
            yield f"{place} is on this machine. Put {role} under gs://."
        elif place.scheme == "s3" and not has_image and not _says_how_to_connect(place):
            yield f"Workers lack this machine's AWS variables, so they cannot open {place}. Put {role} under gs://."
    if privacy.spacy_model and privacy.user_text != "drop" and not has_image:
        brings_packages = setup.extra_packages or setup.requirements_file or setup.setup_file
        if not brings_packages or os.path.isdir(privacy.spacy_model):
            yield (
                "Workers lack privacy.spacy_model. Name it by its package, and add --extra_package=MODEL.whl after "
                "the `--`; or install it in the image of --sdk_container_image."
            )


def _says_how_to_connect(place: Location) -> bool:
    login, _, options = place.query.partition("?")
    has_endpoint = "endpoint_override=" in options or not {"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"} & {*os.environ}
    return bool(login) and has_endpoint


def _model_faults(writer: ModelSettings, has_image: bool) -> Iterator[str]:
    if not writer.base_url and os.environ.get("OPENAI_BASE_URL") and not has_image:
        yield "Workers lack OPENAI_BASE_URL, and would send the prompts to OpenAI. Set writer.base_url instead."
    if _is_this_machine(urlsplit(writer.base_url or "").hostname or "") and not has_image:
        yield "writer.base_url names this machine. Give an address that the workers can reach."
    is_local_file = writer.api_key_uri and Location.of(writer.api_key_uri).is_local
    if not has_image and (is_local_file or (not writer.api_key_uri and key_variable(writer))):
        yield (
            "Workers cannot see this machine's API key. Put it in a bucket and add "
            "--set writer.api_key_uri=gs://BUCKET/FILE."
        )


def _is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _cloud_faults(cloud: GoogleCloudOptions, work: Location) -> list[str]:
    """A message for each wrong cloud option. Beam would first look for credentials or make a bucket of its own."""
    faults = []
    if not re.fullmatch(PipelineOptionsValidator.PROJECT_ID_PATTERN, cloud.project or ""):
        faults.append("Name the project by its id, not its number or title: add --project=ID after the `--`.")
    if not cloud.region:
        faults.append("Name the region of your buckets: add --region=REGION after the `--`.")
    if not re.fullmatch(PipelineOptionsValidator.JOB_PATTERN, cloud.job_name):
        faults.append("Write --job_name in lower-case letters, digits and hyphens, starting with a letter.")
    if cloud.temp_location is None and not work.is_local:
        faults.append("Dataflow keeps its own files in GCS: add --temp_location=gs://BUCKET/FOLDER after the `--`.")
    for name in ("temp_location", "staging_location"):
        if (folder := getattr(cloud, name)) is not None and not re.fullmatch(r"gs://[^/]+/.+", folder):
            faults.append(f"Write --{name} as gs://BUCKET/FOLDER.")
    return faults


def _library_faults() -> list[str]:
    try:
        importlib.import_module("apache_beam.runners.dataflow.internal.apiclient")
    except ImportError:
        return ["Google's client libraries are missing. Install them, in the checkout: pip install '.[dataflow]'"]
    return []
