"""Options for clusters. tests/cluster runs the jobs themselves."""

import json
import os
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.runner import PipelineResult

from personaworlds.pipeline.remote import dataflow, remote_options, worker
from personaworlds.pipeline.remote.job_server import job_server_jar
from personaworlds.pipeline.remote.wheel import write_wheel
from personaworlds.pipeline.worker_limits import ALLOCATORS, THREADS
from personaworlds.schemas.errors import Failure, InputError
from personaworlds.schemas.settings import Settings
from personaworlds.storage.location import Location
from tests.needs import REPOSITORY

CLOUD = ("--project=made-up", "--region=europe-west1")


def options(
    runner,
    *beam_args,
    workers=None,
    work="gs://b/work",
    out="gs://b/out",
    log="gs://b/log",
    key="gs://s/key",
    writer=None,
    spacy_model=None,
    size=0,
):
    settings = Settings(privacy={"key_uri": key, "spacy_model": spacy_model}, writer=writer or {})
    places = (Location.of(out), Location.of(work))
    return remote_options(runner, beam_args, workers, *places, settings, [Location.of(log)], size).get_all_options()


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """Makes a shell script the only program of its name; the PATH has no others."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("JAVA_HOME", raising=False)

    def provide(name, script=""):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    return provide


@pytest.fixture
def java_and_maven(tools):
    tools("java")
    tools("mvn", '/bin/mkdir target; echo "$@" > target/job-server.jar')


@pytest.fixture
def google_libraries(monkeypatch):
    monkeypatch.setattr(dataflow, "_library_faults", list)
    monkeypatch.setattr("personaworlds.pipeline.remote.wheel.program_files", list)  # Packing them takes a second.
    for name in ("OPENAI_BASE_URL", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    ("runner", "beam_args", "message"),
    [
        ("flunk", [], "flunk is not a runner"),
        ("absent.Runner", [], "cannot be loaded"),
        ("flink", ["--parallelism=many"], "invalid int value: 'many'"),
        ("flink", ["--streaming"], "batch job"),
        ("flink", ["--runner=SparkRunner"], "before the `--`"),
        ("flink", ["--flink_master=127.0.0.1:8081"], "--workers N"),
        ("flink", ["--flink_job_server_jar=absent.jar"], "absent.jar is not a file"),
        ("flink", ["--environment_type=DOCKER"], "--environment_config=IMAGE"),
    ],
)
def test_faulty_options_are_refused(java_and_maven, runner, beam_args, message):
    with pytest.raises(InputError, match=message):
        options(runner, *beam_args)


def test_another_runner_gets_its_options_as_given():
    chosen = options("SparkRunner", "--spark_master_url=local[3]")
    assert (chosen["runner"], chosen["spark_master_url"], chosen["environment_type"]) == (
        "SparkRunner",
        "local[3]",
        None,
    )


def test_flink_needs_no_options(java_and_maven):
    chosen = options("flink", workers=3, work="work")
    assert (chosen["parallelism"], chosen["sdk_worker_parallelism"], chosen["environment_type"]) == (3, 3, "PROCESS")
    assert Path(json.loads(chosen["environment_config"])["command"]).is_file()
    assert f"-Dbeam.version={metadata.version('apache-beam')}" in Path(chosen["flink_job_server_jar"]).read_text()


def test_given_options_win(java_and_maven):
    chosen = options("FlinkRunner", "--parallelism=5", "--environment_type=LOOPBACK", "--flink_version=1.20", workers=3)
    assert (chosen["parallelism"], chosen["environment_type"], chosen["environment_config"]) == (5, "LOOPBACK", None)
    assert "-Dflink.line=1.20" in Path(chosen["flink_job_server_jar"]).read_text()


@pytest.mark.parametrize("line", ["1.19", "2.2"])
def test_any_flink_version_is_kept_even_beams_default(java_and_maven, line):
    assert options("flink", f"--flink_version={line}")["flink_version"] == line


def test_docker_workers_cannot_use_this_disk(java_and_maven):
    with pytest.raises(InputError, match="cannot see --work"):
        options("flink", "--environment_type=DOCKER", "--environment_config=image", work="work")


def test_a_running_job_server_needs_no_java(tools):
    assert options("flink", "--job_endpoint=127.0.0.1:8099", workers=2)["flink_job_server_jar"] is None


def test_missing_java_and_maven_are_named(tools):
    with pytest.raises(InputError, match="Install Java"):
        options("flink")
    tools("java")
    with pytest.raises(InputError, match=r"Install Maven, or download .*job-server"):
        options("flink")


def test_the_job_server_is_assembled_once(java_and_maven, tools):
    jar = job_server_jar()
    tools("mvn", "exit 1")
    assert job_server_jar() == jar


def test_a_failed_assembly_gives_mavens_reason_and_keeps_nothing(tools, tmp_path):
    tools("mvn", "echo '[ERROR] Could not find artifact'; exit 1")
    with pytest.raises(Failure, match="Could not find artifact"):
        job_server_jar()
    assert list((tmp_path / "cache/personaworlds").iterdir()) == []


def test_dataflow_names_every_fault_at_once():
    with pytest.raises(InputError) as refusal:
        options("dataflow", work="work", out="out", log="log.csv", key=None)
    for cure in ("Put --work", "Put --out", "Put the input", "privacy.key_uri=", "--project=", "--region="):
        assert cure in str(refusal.value)


@pytest.mark.parametrize(
    ("beam_args", "places", "cure"),
    [
        (["--project=1234"], {}, "--project=ID"),
        (["--job_name=My_Job"], {}, "--job_name"),
        (["--staging_location=/tmp/staging"], {}, "--staging_location as gs://"),
        ([], {"work": "s3://id:secret@b/work"}, "--temp_location=gs://"),
        ([], {"key": "key.txt"}, "privacy.key_uri=gs://"),
        ([], {"log": "s3://b/log"}, "Put the input under gs://"),
        ([], {"key": "s3://b/key"}, "Put privacy.key_uri under gs://"),
        ([], {"spacy_model": "en_core_web_sm"}, "--extra_package="),
        (["--extra_package=model.whl"], {"spacy_model": "."}, "Name it by its package"),
        ([], {"writer": {"model": "m"}}, "writer.api_key_uri=gs://"),
        ([], {"writer": {"model": "m", "api_key_uri": "key.txt"}}, "writer.api_key_uri=gs://"),
        ([], {"writer": {"model": "m", "base_url": "http://127.0.0.1:8080/v1"}}, "workers can reach"),
    ],
)
def test_dataflow_names_only_the_fault(google_libraries, beam_args, places, cure):
    with pytest.raises(InputError) as refusal:
        options("dataflow", *CLOUD, *beam_args, **places)
    _, fault = str(refusal.value).splitlines()
    assert cure in fault


def test_dataflow_scales_by_itself_only_when_asked(google_libraries):
    assert options("dataflow", *CLOUD, workers=4)["autoscaling_algorithm"] == "NONE"
    assert options("dataflow", *CLOUD, "--max_num_workers=9", workers=4)["autoscaling_algorithm"] is None


@pytest.mark.parametrize(
    ("beam_args", "given"),
    [
        ([], {"writer": {"model": "m", "api_key_uri": "gs://s/api-key"}}),
        ([], {"writer": {"model": "m", "base_url": "http://models.example/v1"}}),
        (["--extra_package=model.whl"], {"spacy_model": "en_core_web_sm"}),
        (["--sdk_container_image=mine"], {"spacy_model": "en_core_web_sm", "log": "s3://b/log"}),
    ],
)
def test_dataflow_takes_what_its_workers_can_have(google_libraries, beam_args, given):
    assert options("dataflow", *CLOUD, *beam_args, **given)["extra_packages"][-1].endswith("py3-none-any.whl")


def test_dataflow_does_not_send_a_private_servers_prompts_to_openai(google_libraries, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://models.example/v1")
    with pytest.raises(InputError, match=r"Set writer\.base_url"):
        options("dataflow", *CLOUD, writer={"model": "m"})


@pytest.mark.parametrize(("size", "machines"), [(0, 1), (5 * 2**30 + 1, 6), (2**50, 16)])
def test_dataflow_is_sized_by_the_input_unless_told(google_libraries, size, machines):
    chosen = options("dataflow", *CLOUD, size=size)
    assert (chosen["num_workers"], chosen["autoscaling_algorithm"]) == (machines, "NONE")


def test_a_dataflow_job_is_named_with_its_console():
    given = PipelineOptions([*CLOUD, "--num_workers=3"])
    assert dataflow.job_notice(SimpleNamespace(has_job=True, job_id=lambda: "2027-01_42"), given) == (
        "Dataflow job 2027-01_42 starts with --workers 3: "
        "https://console.cloud.google.com/dataflow/jobs/europe-west1/2027-01_42?project=made-up"
    )
    assert dataflow.job_notice(PipelineResult("DONE"), given) is None


def test_with_an_image_the_wheel_needs_no_index(google_libraries):
    (wheel,) = options("dataflow", *CLOUD, "--sdk_container_image=mine")["extra_packages"]
    (staged,) = metadata.distributions(path=[wheel])
    assert (staged.name, staged.requires) == ("personaworlds", None)


def test_the_image_has_the_launchers_beam_and_the_workers_limits():
    words = set((REPOSITORY / "Dockerfile").read_text().split())
    assert {f"{name}={value}" for name, value in (THREADS | ALLOCATORS).items()} <= words
    assert f"BEAM={metadata.version('apache-beam')}" in words


def without_limits():
    return {name: value for name, value in os.environ.items() if name not in THREADS | ALLOCATORS}


def test_a_worker_that_beam_starts_limits_its_threads():
    script = f"""
from apache_beam.runners.worker.sdk_worker_main import _import_beam_plugins
_import_beam_plugins({options("SparkRunner")["beam_plugins"]})
import polars, threadpoolctl
print(polars.thread_pool_size(), *{{pool["num_threads"] for pool in threadpoolctl.threadpool_info()}})"""
    done = subprocess.run([sys.executable, "-P", "-c", script], env=without_limits(), capture_output=True, text=True)
    assert done.stdout.split() == ["1", "1"], done.stderr


def test_a_flink_worker_starts_again_with_the_limits(monkeypatch):
    def execve(_program, command, environment):
        raise SystemExit((command, environment))

    arguments = ["personaworlds-worker", "--id=1", "--provision_endpoint=unused"]
    monkeypatch.setattr(os, "environ", without_limits() | {"POLARS_MAX_THREADS": "4"})
    monkeypatch.setattr(os, "execve", execve)
    monkeypatch.setattr(sys, "argv", arguments)
    monkeypatch.setattr(sys, "orig_argv", ["python", *arguments])
    monkeypatch.setattr(worker, "_provision_environment", lambda *_: pytest.fail("it went on without limits"))
    with pytest.raises(SystemExit) as restart:
        worker.main()
    command, environment = restart.value.code
    assert command == [sys.executable, *arguments]
    assert (THREADS | ALLOCATORS | {"POLARS_MAX_THREADS": "4"}).items() <= environment.items()


def test_the_wheel_has_data_files_and_this_machines_library_versions(tmp_path):
    with zipfile.ZipFile(write_wheel(tmp_path)) as wheel:
        names = wheel.namelist()
        about = wheel.read(next(name for name in names if name.endswith("/METADATA"))).decode()
    assert "personaworlds/pipeline/remote/job-server.xml" in names
    assert not any("__pycache__" in name for name in names)
    assert f"Requires-Dist: polars=={metadata.version('polars')}\n" in about
    assert "pytest" not in about
