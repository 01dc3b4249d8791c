"""Beam's job server for Flink, assembled once from its Maven modules, which more mirrors carry than the whole."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from apache_beam.version import __version__ as beam_version

from personaworlds.console import say
from personaworlds.schemas.errors import Failure, InputError
from personaworlds.schemas.package_data import read_text
from personaworlds.storage.cache import cache_folder

FLINK_LINE = "2.0"


def find_java(launcher: str = "java") -> str:
    home = os.environ.get("JAVA_HOME")
    java = (home and shutil.which(launcher, path=os.path.join(home, "bin"))) or shutil.which(launcher)
    if not java:
        raise InputError(f"Flink needs Java, and `{launcher}` was not found. Install Java 17, or set JAVA_HOME.")
    return java


def job_server_jar(line: str = FLINK_LINE) -> Path:
    jar = cache_folder() / f"beam-{beam_version}-flink-{line}.jar"
    if not jar.exists():
        _assemble(jar, line)
    return jar


def _assemble(jar: Path, line: str) -> None:
    published = f"org.apache.beam:beam-runners-flink-{line}-job-server:{beam_version}"
    otherwise = f"download {published} and name it with `-- --flink_job_server_jar=FILE`"
    maven = shutil.which("mvn")
    if maven is None:
        raise InputError(f"Beam's job server for Flink is assembled with Maven. Install Maven, or {otherwise}.")
    say(f"Assembling Beam's job server for Flink {line} with Maven, once, into {jar}")
    jar.parent.mkdir(parents=True, exist_ok=True)
    # Beside the jar, so that it arrives whole by a rename.
    with tempfile.TemporaryDirectory(dir=jar.parent) as folder:
        Path(folder, "pom.xml").write_text(read_text(__package__, "job-server.xml"), "utf-8")
        versions = (f"-Dflink.line={line}", f"-Dbeam.version={beam_version}")
        command = [maven, "--batch-mode", "--quiet", *versions, "package"]
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode:
            errors = [text.partition("[ERROR] ")[2] for text in done.stdout.splitlines() if "[ERROR] " in text]
            cause = errors[0] if errors else done.stderr.strip()
            raise Failure(f"Maven could not assemble the job server: {cause}\nMend that, or {otherwise}.")
        os.replace(Path(folder, "target", "job-server.jar"), jar)
