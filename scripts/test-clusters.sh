#!/usr/bin/env bash
# Tests builds on Flink, S3, a GCS emulator and Dataflow's translator. Arguments go to pytest.
# Needs .venv (make install), Java 17 and Maven, and SeaweedFS's `weed` or else micromamba. Fetches into .tools/.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$PWD/.tools
python=$tools/venv/bin/python
export PATH=$PATH:$tools/seaweedfs/bin XDG_CACHE_HOME=$tools/cache ORT_DISABLE_TELEMETRY=1

site_packages() { "$1" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }

# The package as a user gets it, with Google's libraries. It borrows all other libraries from .venv.
install_package() {
    [ -x "$python" ] || .venv/bin/python -m venv "$tools/venv"
    site_packages .venv/bin/python > "$(site_packages "$python")/libraries.pth"
    rm -rf "$tools/source" && mkdir "$tools/source"
    cp -R pyproject.toml README.md LICENSE personaworlds pipeline schemas transforms "$tools/source"
    "$python" -m pip install --quiet --disable-pip-version-check --no-compile \
        "$tools/source[dataflow]" gcp-storage-emulator==2026.7.19
    "$python" -m compileall -q "$(site_packages "$python")/personaworlds"
}

fetch_seaweedfs() {
    if ! command -v weed > /dev/null && command -v micromamba > /dev/null; then
        micromamba create --quiet --yes --prefix "$tools/seaweedfs" --channel conda-forge seaweedfs
    fi
}

fetch_job_server_and_model() {
    "$python" -P -c '
from personaworlds.console import warn
from personaworlds.models.embedder import prepare_embedder
from personaworlds.pipeline.remote.job_server import job_server_jar
from personaworlds.schemas.settings import Settings

job_server_jar()
prepare_embedder(Settings().topics, warn)'
}

install_package
fetch_seaweedfs
fetch_job_server_and_model

# Beam's job server listens on every interface, so where Linux allows it the tests get a network with only loopback.
isolated=(unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' -)
"${isolated[@]}" true 2> /dev/null || isolated=(env)
exec "${isolated[@]}" "$python" -m pytest tests/cluster --numprocesses 2 --dist loadfile "$@"
