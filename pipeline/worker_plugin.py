"""Named in `--beam_plugins`, so that a worker imports it as it starts. Beam cannot set variables on Dataflow."""

from personaworlds.pipeline.worker_limits import limit_this_process

limit_this_process()
