"""The files that the program makes in a work folder, which may also hold the user's own."""

from personaworlds.pipeline.workdir.folders import (
    BAD_ROWS_FILE,
    BASELINE_FILE,
    LAST_RUN_FILE,
    REVIEW_FILE,
    RUNNER_LOG_FILE,
    TOMBSTONES_FILE,
)
from personaworlds.reader.files import PART_PATH
from personaworlds.storage.ownership import Layout, begins, by_name, contains, json_keys

RUNNER_LOG_HEADING = b"The runner's output, kept by personaworlds:\n"

WORK = Layout(
    {
        BAD_ROWS_FILE: begins(rb"file,line,reason\b"),
        REVIEW_FILE: begins(rb"\xef\xbb\xbfkind,name,items,typed_texts,"),
        # Version 0.1 wrote no heading, but a traceback names its driver.
        RUNNER_LOG_FILE: contains(b"^" + RUNNER_LOG_HEADING + rb'|/pipeline/driver\.py", line \d+, in _run_'),
        LAST_RUN_FILE: json_keys("run", "settings"),
        BASELINE_FILE: begins(rb'\[("\d+\.\d+\.\d+"(, )?)*\]\Z'),
        TOMBSTONES_FILE: json_keys("key", "marks"),
    }
)

_RUN = "[0-9a-f]{16}"
_PICKLE = begins(rb"\x80[\x04\x05]")
_OLD_STAGE = "(ingest|tidy|items|learn|assign|words|worlds|tasks|checks)"

# One folder of a run's spill, or of its parts' done markers.
SPILL = Layout({r"\d+(-\d+)?\.arrow": by_name, r"\d+": by_name})

RUNS = Layout(
    {
        # The done markers go first, so that a run that is half deleted is not resumed.
        rf"{_RUN}/done/\w+/(\d+|finalize)": by_name,
        rf"{_RUN}/spill/\w+/\d+(-\d+)?\.arrow": by_name,
        rf"{_RUN}/spill/[A-Z]\w+": _PICKLE,
        rf"{_RUN}/release/{PART_PATH}": by_name,
        rf"{_RUN}/job\.pickle": _PICKLE,
        rf"{_RUN}/embedder": by_name,
        rf"{_RUN}/failure\.json": json_keys("exit_status", "message"),
        rf"{_RUN}/{RUNNER_LOG_FILE}": begins(RUNNER_LOG_HEADING),
        # As version 0.1 left them.
        rf"{_RUN}/receipts/{_OLD_STAGE}/\d+\.json": by_name,
        rf"{_RUN}/facts/{_OLD_STAGE}\.json": by_name,
        rf"{_RUN}/spill/(cohort|model|words|bespoke)/\w+\.arrow": begins(b"ARROW1"),
        rf"forget/{PART_PATH}": by_name,
    }
)
