"""Beam's options for a cluster, checked before any work starts."""

import contextlib
import io
import uuid
from collections.abc import Sequence

from apache_beam.options.pipeline_options import GoogleCloudOptions, PipelineOptions, SetupOptions, StandardOptions
from apache_beam.runners.runner import create_runner

from personaworlds.pipeline.remote.dataflow import configure_dataflow
from personaworlds.pipeline.remote.flink import FLINK_DEFAULTS, configure_flink
from personaworlds.schemas.errors import InputError
from personaworlds.schemas.settings import Settings
from personaworlds.storage.location import Location

WORKER_PLUGIN = "personaworlds.pipeline.worker_plugin"


def remote_options(
    runner: str,
    beam_args: Sequence[str],
    workers: int | None,
    out: Location,
    work: Location,
    settings: Settings,
    inputs: Sequence[Location] = (),
    input_bytes: int = 0,
) -> PipelineOptions:
    """Beam's options from `beam_args` and our defaults. It starts no job, so it may be called just to check them."""
    name = runner.lower().removesuffix("runner")
    options = _parsed([*FLINK_DEFAULTS, *beam_args] if name == "flink" else beam_args)
    options.view_as(StandardOptions).runner = runner
    # Unique, as it is what a cluster's job is found by.
    named = options.view_as(GoogleCloudOptions)
    named.job_name = f"{named.job_name or 'personaworlds'}-{uuid.uuid4().hex[:8]}"
    setup = options.view_as(SetupOptions)
    setup.beam_plugins = [WORKER_PLUGIN, *(setup.beam_plugins or [])]
    # Workers need nothing from it, and loading it would import polars before the plugin has set its limits.
    setup.save_main_session = bool(setup.save_main_session)
    places = [("--work", work), *(("the input", place) for place in inputs)]
    if name == "flink":
        configure_flink(options, workers, places)
    elif name == "dataflow":
        configure_dataflow(options, workers, [("--out", out), *places], work, settings, input_bytes)
    else:
        _check_known(runner)
    return options


def _parsed(beam_args: Sequence[str]) -> PipelineOptions:
    complaint = io.StringIO()
    try:
        with contextlib.redirect_stderr(complaint):
            options = PipelineOptions(list(beam_args))
            given = options.get_all_options(drop_default=True)
    except SystemExit:
        cause = complaint.getvalue().rpartition("error: ")[2].strip()
        raise InputError(f"Beam refuses the options after `--` ({cause}). Correct them.") from None
    if "runner" in given:
        raise InputError("--runner is among the Beam options. Put it before the `--`.")
    if given.get("streaming"):
        raise InputError("A build is a batch job. Remove --streaming.")
    return options


def _check_known(runner: str) -> None:
    try:
        create_runner(runner)
    except (ValueError, AttributeError):
        raise InputError(
            f"--runner {runner} is not a runner. Use flink, dataflow or the name of another Beam runner, "
            "or leave it out to build on this machine."
        ) from None
    except ImportError as error:
        raise InputError(f"--runner {runner} cannot be loaded ({error}). Install what it needs.") from None
