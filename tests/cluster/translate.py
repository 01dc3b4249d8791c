"""Translates the graph for Dataflow, offline, and prints what would be submitted. Run as a script."""

import json
import os
import shutil
import sys


def refuse_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        give_up(f"{event}{arguments}")


def give_up(what):
    """Not an exception, which Beam could catch."""
    print(f"The translation reached out: {what}", file=sys.stderr, flush=True)
    os._exit(1)


def translate():
    import apache_beam as beam
    import google.auth
    from apache_beam.portability.api import beam_runner_api_pb2

    from personaworlds.pipeline.remote import remote_options
    from personaworlds.pipeline.runtime import graph
    from personaworlds.pipeline.stages import STAGES
    from personaworlds.schemas.settings import Settings
    from personaworlds.storage.location import Location

    google.auth.default = lambda *_, **__: give_up("it looked for credentials")
    out, work = Location.of("gs://bucket/out"), Location.of("gs://bucket/work")
    settings = Settings(privacy={"key_uri": "gs://secrets/key"})
    beam_args = ["--project=made-up", "--region=europe-west1", "--dry_run=True"]
    pipeline = beam.Pipeline(options=remote_options("dataflow", beam_args, 8, out, work, settings))
    graph.run_stages(pipeline | beam.Create([0]), STAGES, graph.Run.of(work / "runs/0"), shuffles=True)
    job = pipeline.run().job

    components = job.proto_pipeline.components
    for environment in components.environments.values():
        for artifact in environment.dependencies:
            shutil.copy(beam_runner_api_pb2.ArtifactFilePayload.FromString(artifact.type_payload).path, ".")
    return {
        "source": graph.__file__,
        "steps": [transform.unique_name for transform in components.transforms.values()],
        "options": job.options.get_all_options(drop_default=True),
        "request": json.loads(job.json()),
        "graph": job.proto_pipeline.SerializeToString().hex(),
    }


if __name__ == "__main__":
    sys.addaudithook(refuse_network)
    print(json.dumps(translate(), default=str))
