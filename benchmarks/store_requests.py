"""Counts the requests that a build on Flink and a `validate` make to S3: `python -m benchmarks.store_requests 16 64`.

The input, the key, `--work` and `--out` are on SeaweedFS, behind the tests' counting proxy. It needs what
`make test-flink` fetches, with `weed` on the PATH.
"""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from personaworlds.storage.location import Location
from personaworlds.transforms.simulation import FeedSpec, simulate
from tests.cluster import servers
from tests.cluster.gateway import gateway_to

FEED = FeedSpec(users=1_000, rows_per_user=100)


def main(shard_counts: list[str]) -> None:
    os.environ.update(servers.S3_CLIENT)
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.seaweedfs(Path(folder)) as endpoint,
        gateway_to(endpoint) as gateway,
    ):
        log, key = gateway.uri("log.csv"), gateway.uri("key")
        Location.of(log).write_bytes(simulate(FEED).rows.write_csv().encode())
        Location.of(key).write_bytes(b"a key for benchmarks alone")
        for shards in shard_counts:
            out, work = gateway.uri(f"{shards}/out"), gateway.uri(f"{shards}/work")
            settings = ("--set", f"privacy.key_uri={key}", "--set", f"output.shards={shards}")
            build = ("build", log, "--out", out, "--work", work, *settings, "--runner", "flink", "--workers", "2")
            for command in (build, ("validate", out)):
                gateway.requests.clear()
                subprocess.run([sys.executable, "-m", "personaworlds", *command], stdout=subprocess.DEVNULL, check=True)
                kinds = Counter(gateway.requests)
                print(f"{command[0]}, {shards} shards: {kinds.total():,} requests {dict(kinds)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["16", "64"])
