# A Beam worker with personaworlds, for Dataflow or Flink. See docs/clusters.md.
# Both versions must be those of the machine that starts the build, and the platform that of the workers:
#   docker build --platform linux/amd64 --build-arg PYTHON=3.12 --tag IMAGE .
ARG PYTHON=3.11
ARG BEAM=2.77.0

FROM apache/beam_python${PYTHON}_sdk:${BEAM} AS beam

FROM python:${PYTHON}-slim
ARG BEAM
COPY --from=beam /opt/apache/beam /opt/apache/beam
COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[dataflow]" "apache-beam==${BEAM}" \
    && rm -r /source

# As in pipeline/worker_limits.py.
ENV POLARS_MAX_THREADS=1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
    MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=1073741824 MALLOC_ARENA_MAX=1 \
    ARROW_DEFAULT_MEMORY_POOL=system \
    _RJEM_MALLOC_CONF=dirty_decay_ms:60000,muzzy_decay_ms:0,narenas:1,oversize_threshold:0
ENTRYPOINT ["/opt/apache/beam/boot"]
