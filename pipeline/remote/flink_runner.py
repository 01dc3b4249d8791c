"""Beam's Flink runner with a working `cancel`: Beam's own stops watching a cluster's job but leaves it running."""

import json
import urllib.request
from functools import partial
from typing import Any

from apache_beam.options.pipeline_options import FlinkRunnerOptions, GoogleCloudOptions, PipelineOptions
from apache_beam.runners.portability.flink_runner import FlinkRunner
from apache_beam.runners.runner import PipelineResult

TIMEOUT_SECONDS = 10
ENDED = ("FINISHED", "FAILED", "CANCELED")


class FlinkClusterRunner(FlinkRunner):
    def run_portable_pipeline(self, pipeline: Any, options: PipelineOptions) -> PipelineResult:
        master = self.add_http_scheme(options.view_as(FlinkRunnerOptions).flink_master)
        result: Any = super().run_portable_pipeline(pipeline, options)
        result.cancel = partial(_cancel, master, options.view_as(GoogleCloudOptions).job_name)
        return result


def _cancel(master: str, name: str) -> None:
    for job in _ask(master, "GET", "jobs/overview")["jobs"]:
        if job["name"] == name and job["state"] not in ENDED:
            _ask(master, "PATCH", f"jobs/{job['jid']}?mode=cancel")


def _ask(master: str, method: str, path: str) -> Any:
    request = urllib.request.Request(f"{master.rstrip('/')}/{path}", method=method)
    # Flink's own client uses no proxy either.
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=TIMEOUT_SECONDS) as answer:
        return json.load(answer)
