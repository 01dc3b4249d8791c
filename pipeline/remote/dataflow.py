"""Google Cloud Dataflow, whose workers share nothing with this machine but buckets."""

import importlib
import re
from collections.abc import Sequence

from apache_beam.options.pipeline_options import GoogleCloudOptions, PipelineOptions, SetupOptions, WorkerOptions
from apache_beam.options.pipeline_options_validator import PipelineOptionsValidator

from personaworlds.pipeline.remote.scratch import scratch_folder
from personaworlds.pipeline.remote.wheel import write_wheel
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings.privacy import PrivacySettings
from personaworlds.storage.location import Location


def configure_dataflow(
    options: PipelineOptions,
    workers: int | None,
    places: Sequence[tuple[str, Location]],
    work: Location,
    privacy: PrivacySettings,
) -> None:
    cloud = options.view_as(GoogleCloudOptions)
    if work.scheme == "gs":
        cloud.temp_location = cloud.temp_location or str(work / "dataflow")
    faults = [f"{place} is on this machine. Put {role} under gs://." for role, place in places if place.is_local]
    if privacy.preset != "public" and (not privacy.key_uri or Location.of(privacy.key_uri).is_local):
        faults.append(
            "Workers cannot see this machine's key. Put it in a bucket and add --set privacy.key_uri=gs://BUCKET/FILE."
        )
    faults += [*_cloud_faults(cloud, work), *_library_faults()]
    if faults:
        raise InputError("\n  ".join(["--runner dataflow cannot start:", *faults]))
    cloud.staging_location = cloud.staging_location or cloud.temp_location
    pool, setup = options.view_as(WorkerOptions), options.view_as(SetupOptions)
    pool.num_workers = pool.num_workers or workers
    if pool.num_workers and not pool.max_num_workers:
        # The autoscaler goes by the flow of elements, and ours are a few part numbers that stand for much work.
        pool.autoscaling_algorithm = pool.autoscaling_algorithm or "NONE"
    if not setup.setup_file:
        setup.extra_packages = [*(setup.extra_packages or []), str(write_wheel(scratch_folder()))]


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
