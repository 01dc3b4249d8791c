"""`personaworlds-worker`, which Flink starts as Beam's PROCESS environment: a worker that needs no container."""

import argparse
import os
import sys

import grpc
from apache_beam.portability.api import beam_provision_api_pb2, beam_provision_api_pb2_grpc
from apache_beam.runners.worker import sdk_worker_main
from google.protobuf import json_format, text_format

from personaworlds.pipeline.worker_limits import has_limits, limited_environment


def main() -> None:
    parser = argparse.ArgumentParser(description="A Beam worker for personaworlds. Flink starts it.")
    parser.add_argument("--id", required=True)
    parser.add_argument("--provision_endpoint", required=True)
    arguments, _ = parser.parse_known_args()
    if not has_limits():  # On a cluster, whose task managers do not have the launcher's environment.
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], limited_environment())
    os.environ.update(_provision_environment(arguments.id, arguments.provision_endpoint))
    sdk_worker_main.main(sys.argv)


def _provision_environment(worker: str, endpoint: str) -> dict[str, str]:
    """Where the runner's services are, as the variables that Beam's worker reads."""
    with grpc.insecure_channel(endpoint, options=[("grpc.enable_http_proxy", 0)]) as channel:
        service = beam_provision_api_pb2_grpc.ProvisionServiceStub(channel)
        request = beam_provision_api_pb2.GetProvisionInfoRequest()
        info = service.GetProvisionInfo(request, metadata=[("worker_id", worker)]).info
    return {
        "WORKER_ID": worker,
        "PIPELINE_OPTIONS": json_format.MessageToJson(info.pipeline_options),
        "RUNNER_CAPABILITIES": " ".join(info.runner_capabilities),
        "LOGGING_API_SERVICE_DESCRIPTOR": text_format.MessageToString(info.logging_endpoint),
        "CONTROL_API_SERVICE_DESCRIPTOR": text_format.MessageToString(info.control_endpoint),
    }
