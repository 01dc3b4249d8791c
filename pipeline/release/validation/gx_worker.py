"""The process that holds Great Expectations. It answers each line of JSON on its standard input with one line.

`gx_process.py` runs this file as a script, so it imports nothing of ours. In a process of its own the library loads
beside the build, and in under half its usual time, by means that would harm any other code in the same process.
"""

import gc
import importlib
import json
import os
import queue
import sys
import threading
from contextlib import suppress
from functools import cache
from types import ModuleType
from typing import Any

Json = dict[str, Any]

IDLE_SECONDS = 60
# What begins a reply, among the warnings that libraries print.
REPLY = b"reply: "
# Optional back ends, which Great Expectations and pandas import if they are installed.
HIDDEN = ("sqlalchemy", "pyspark", "pyarrow", "boto3", "botocore", "google", "azure")
# Imported at the top of expectations that the suite does not have.
DEFERRED = ("scipy.stats", "altair")


class DeferredModule(ModuleType):
    """Stands for a module until it is used. `importlib.util.LazyLoader` would load it at the `import` statement."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(importlib.import_module(self.__name__), name)


@cache
def batch_definition() -> Any:
    """One that takes any frame."""
    import great_expectations as gx
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("release").add_dataframe_asset("shares")
    return asset.add_batch_definition_whole_dataframe("all")


def validate(suite: Json, columns: dict[str, list[float]]) -> Json:
    """Runs the suite on one batch. Shorter columns end in nulls, which no minimum or maximum counts."""
    import great_expectations as gx
    import pandas as pd

    frame = pd.DataFrame({name: pd.Series(values, dtype=float) for name, values in columns.items()})
    batch = batch_definition().get_batch({"dataframe": frame})
    return dict(batch.validate(gx.ExpectationSuite(**suite)).to_json_dict())


def render(suite: Json, results: Json) -> Json:
    """The Data Docs pages of a suite and of its results."""
    import great_expectations as gx
    from great_expectations.core import ExpectationSuiteValidationResultSchema
    from great_expectations.render.renderer import ExpectationSuitePageRenderer, ValidationResultsPageRenderer
    from great_expectations.render.view import DefaultJinjaPageView

    documents = {
        "suite": ExpectationSuitePageRenderer().render(gx.ExpectationSuite(**suite)),
        "results": ValidationResultsPageRenderer().render(ExpectationSuiteValidationResultSchema().load(results)),
    }
    return {name: DefaultJinjaPageView().render(page, show_how_to_buttons=False) for name, page in documents.items()}


def _listen(requests: "queue.SimpleQueue[bytes]") -> None:
    """Ends the process as soon as its parent is gone, even while the library loads."""
    for line in sys.stdin.buffer:
        requests.put(line)
    os._exit(0)


def main() -> None:
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    gc.disable()
    sys.modules.update(dict.fromkeys(HIDDEN) | {name: DeferredModule(name) for name in DEFERRED})  # type: ignore[arg-type]
    batch_definition()
    gc.freeze()
    gc.enable()
    with suppress(queue.Empty):
        while True:
            function, arguments = json.loads(requests.get(timeout=IDLE_SECONDS))
            reply = (validate if function == "validate" else render)(**arguments)
            print(f"\n{REPLY.decode()}{json.dumps(reply)}", flush=True)


if __name__ == "__main__":
    try:
        main()
    except Exception as error:
        print(type(error).__name__, *str(error).split(), flush=True)
    os._exit(0)  # The interpreter would abort on the listener's hold of standard input.
