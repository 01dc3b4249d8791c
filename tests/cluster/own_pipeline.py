"""A data engineer's pipeline, which ends in the public transform. Run as a script: LOG OUT WORK KEY BEAM_ARGS..."""

import sys

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions

import personaworlds

log, out, work, key_uri, *beam_args = sys.argv[1:]
settings = {"output.shards": 4, "privacy.key_uri": key_uri}
with beam.Pipeline(options=PipelineOptions(beam_args)) as pipeline:
    rows = pipeline | beam.io.ReadFromParquet(log)
    _ = rows | personaworlds.BuildWorlds(out, work=work, settings=settings)
