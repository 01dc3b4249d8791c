"""Flink: a cluster named by `--flink_master`, or else one that lives in the job server for a single build."""

import argparse
import json
import os
import shutil
import sysconfig
import tempfile
from collections.abc import Sequence
from pathlib import Path

from apache_beam.options.pipeline_options import (
    FlinkRunnerOptions,
    JobServerOptions,
    PipelineOptions,
    PortableOptions,
    StandardOptions,
)
from apache_beam.runners.portability.flink_runner import MAGIC_HOST_NAMES

from personaworlds.pipeline.remote.flink_runner import FlinkClusterRunner
from personaworlds.pipeline.remote.job_server import FLINK_LINE, find_java, job_server_jar
from personaworlds.pipeline.remote.scratch import scratch_folder
from personaworlds.schemas.errors import InputError
from personaworlds.storage.location import Location

WORKER = "personaworlds-worker"
UNSET = -1
FLINK_DEFAULTS = (
    f"--flink_version={FLINK_LINE}",
    f"--sdk_worker_parallelism={UNSET}",
    "--environment_type=PROCESS",
    # A worker takes seconds to import its libraries, so it is kept from one stage to the next.
    "--environment_cache_millis=60000",
    # Otherwise two slots may share one Python process while another stands idle.
    "--load_balance_bundles",
    # The submission environment is a list of packages which no worker of ours reads, and making it runs pip.
    "--experiments=disable_logging_submission_environment",
)
# Flink's smallest network buffer. Most shuffles carry only part numbers.
BUFFER_KB = 4
# The graph has three shuffles for each stage; this leaves room for more stages.
SHUFFLES = 48


class ConfigurationOptions(PipelineOptions):
    """An option of the job server for which Beam's Python has no name."""

    @classmethod
    def _add_argparse_args(cls, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--flink_conf_dir")


def configure_flink(options: PipelineOptions, workers: int | None, places: Sequence[tuple[str, Location]]) -> None:
    flink, portable = options.view_as(FlinkRunnerOptions), options.view_as(PortableOptions)
    embedded = flink.flink_master in MAGIC_HOST_NAMES and not portable.job_endpoint
    if flink.parallelism == UNSET:
        if not (workers or embedded):
            raise InputError("Flink would use one slot of the cluster. Say how many it may use with --workers N.")
        flink.parallelism = workers or os.cpu_count() or 1
    if int(portable.sdk_worker_parallelism) == UNSET:
        # Python processes for each task manager, where 0 stands for all cores but one.
        portable.sdk_worker_parallelism = flink.parallelism if embedded else 0
    configuration = options.view_as(ConfigurationOptions)
    if embedded and not configuration.flink_conf_dir:
        configuration.flink_conf_dir = str(_embedded_configuration(flink.parallelism))
    if flink.flink_master not in MAGIC_HOST_NAMES:
        options.view_as(StandardOptions).runner = f"{FlinkClusterRunner.__module__}.{FlinkClusterRunner.__name__}"
    _choose_workers(portable, places)
    if not portable.job_endpoint:
        _choose_job_server(flink, options.view_as(JobServerOptions))


def _embedded_configuration(slots: int) -> Path:
    """Writes Flink's settings, and returns their folder. Its default shuffle buffers run out at about a dozen slots."""
    network = f"{SHUFFLES * slots * (2 * slots + 16) * BUFFER_KB}kb"
    settings = {
        "taskmanager.memory.segment-size": f"{BUFFER_KB}kb",
        "taskmanager.memory.network.min": network,
        "taskmanager.memory.network.max": network,
        "jobmanager.bind-host": "localhost",
        # All of this Flink is one process, so a late answer means a busy machine and never a lost one.
        "heartbeat.timeout": "1h",
        "pekko.ask.timeout": "1h",
    }
    folder = scratch_folder()
    (folder / "config.yaml").write_text("".join(f"{name}: {value}\n" for name, value in settings.items()))
    return folder


def _choose_workers(portable: PortableOptions, places: Sequence[tuple[str, Location]]) -> None:
    portable.environment_type = portable.environment_type.upper()
    if portable.environment_type == "PROCESS" and not (portable.environment_config or portable.environment_options):
        portable.environment_config = json.dumps({"command": _worker_command()})
    if portable.environment_type != "DOCKER":
        return
    if not (portable.environment_config or portable.environment_options):
        raise InputError(
            "Beam's own image lacks personaworlds. Build ours from the Dockerfile and add --environment_config=IMAGE."
        )
    for role, place in places:
        if place.is_local:
            raise InputError(f"Workers in Docker cannot see {role}, {place}. Put it under s3:// or gs://.")


def _worker_command() -> str:
    folders = [sysconfig.get_path("scripts"), sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user"))]
    command = shutil.which(WORKER, path=os.pathsep.join([*folders, *os.get_exec_path()]))
    if command is None:
        raise InputError(f"Flink starts its workers with {WORKER}, which is missing. Install personaworlds with pip.")
    return command


def _choose_job_server(flink: FlinkRunnerOptions, server: JobServerOptions) -> None:
    server.job_server_java_launcher = find_java(server.job_server_java_launcher)
    # Flink unpacks libraries there, and Java does not follow TMPDIR by itself.
    server.job_server_jvm_properties = [f"-Djava.io.tmpdir={tempfile.gettempdir()}", *server.job_server_jvm_properties]
    jar = flink.flink_job_server_jar
    if jar is None:
        flink.flink_job_server_jar = str(job_server_jar(flink.flink_version))
    elif "://" not in jar and not Path(jar).is_file():
        raise InputError(f"--flink_job_server_jar={jar} is not a file. Correct it, or leave it out to have one made.")
