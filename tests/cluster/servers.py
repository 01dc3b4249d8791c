"""Real servers on loopback, each for the length of a `with` block."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pyarrow.fs import S3FileSystem

from personaworlds.pipeline.remote.job_server import find_java, job_server_jar
from tests.needs import missing

HOST = "127.0.0.1"
BUCKET = "bucket"
# With all of these given, no client looks for credentials or a region elsewhere.
S3_CLIENT = {
    "AWS_ACCESS_KEY_ID": "made-up",
    "AWS_SECRET_ACCESS_KEY": "made-up-secret",
    "AWS_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}
PATIENCE_SECONDS = 240


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


def wait_for(condition, process):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            if result := condition():
                return result
        time.sleep(0.2)
    raise AssertionError(f"gave up waiting for {process.args}, whose exit status is {process.poll()}")


def fetch(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=30) as response:
        return json.load(response)


@contextmanager
def running(command, log):
    with log.open("wb") as output:
        process = subprocess.Popen(command, cwd=log.parent, stdout=output, stderr=output, start_new_session=True)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def seaweedfs(folder):
    """Gives the endpoint of an S3 server that has one bucket and checks signatures."""
    if not shutil.which("weed"):
        missing("SeaweedFS's weed is not on the PATH")
    names = [f"{service}.{port}" for service in ("s3", "master", "volume", "filer") for port in ("port", "port.grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = [
        *("weed", "server", "-s3", f"-dir={folder}", f"-ip={HOST}", f"-ip.bind={HOST}", "-master.telemetry=false"),
        *("-s3.port.iceberg=0", "-volume.max=64", "-master.volumeSizeLimitMB=512"),
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    endpoint = f"http://{HOST}:{ports['s3.port']}"
    key, secret, region, _ = S3_CLIENT.values()
    store = S3FileSystem(
        access_key=key, secret_key=secret, region=region, endpoint_override=endpoint, allow_bucket_creation=True
    )
    with running(command, folder / "seaweedfs.log") as server:
        wait_for(lambda: store.create_dir(BUCKET) or True, server)
        yield endpoint


@contextmanager
def gcs_emulator(folder):
    """Gives the options that point a `gs://anonymous@` URI at the emulator."""
    (port,) = free_ports(1)
    command = [Path(sys.executable).with_name("gcp-storage-emulator"), "start", "--in-memory", "--quiet"]
    with running(
        [*command, f"--host={HOST}", f"--port={port}", f"--default-bucket={BUCKET}"], folder / "gcs.log"
    ) as server:
        wait_for(lambda: fetch(f"http://{HOST}:{port}/storage/v1/b/{BUCKET}"), server)
        yield f"endpoint_override={HOST}:{port}&scheme=http"


@contextmanager
def flink_cluster(folder, task_managers):
    """Gives the address of a session cluster: a job manager and task managers of one slot, each a process."""
    rest, rpc = free_ports(2)
    settings = {
        **dict.fromkeys(("rest.address", "rest.bind-address", "jobmanager.rpc.address", "jobmanager.bind-host"), HOST),
        **dict.fromkeys(("taskmanager.host", "taskmanager.bind-host"), HOST),
        "rest.port": rest,
        "jobmanager.rpc.port": rpc,
        "io.tmp.dirs": folder,
        "restart-strategy.type": "fixed-delay",
        "restart-strategy.fixed-delay.attempts": 3,
        # Flink's start scripts derive the rest from one total, but Maven has its classes without the scripts.
        "taskmanager.cpu.cores": 1,
        "taskmanager.memory.task.heap.size": "512m",
        "taskmanager.memory.task.off-heap.size": "64m",
        "taskmanager.memory.managed.size": "256m",
        **{f"taskmanager.memory.{part}.size": "128m" for part in ("framework.heap", "framework.off-heap")},
        **{
            f"taskmanager.memory.{part}.{end}": "128m" for part in ("network", "jvm-overhead") for end in ("min", "max")
        },
        "taskmanager.memory.jvm-metaspace.size": "256m",
    }
    (folder / "config.yaml").write_text("".join(f"{name}: {value}\n" for name, value in settings.items()))

    def start(main, log):
        java = [find_java(), "-Xmx1g", f"-Djava.io.tmpdir={folder}", "-cp", job_server_jar()]
        return running([*java, f"org.apache.flink.runtime.{main}", "--configDir", folder], folder / log)

    address = f"http://{HOST}:{rest}"
    with ExitStack() as stack:
        manager = stack.enter_context(start("entrypoint.StandaloneSessionClusterEntrypoint", "job-manager.log"))
        workers = [
            stack.enter_context(start("taskexecutor.TaskManagerRunner", f"task-manager-{number}.log"))
            for number in range(task_managers)
        ]
        wait_for(lambda: fetch(f"{address}/overview")["slots-total"] == task_managers, manager)
        yield address, workers
