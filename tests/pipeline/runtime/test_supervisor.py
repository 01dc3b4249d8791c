from collections import deque

from personaworlds.pipeline.runtime.driver import NOTICE, RunOptions
from personaworlds.pipeline.runtime.supervisor import ALLOCATORS, _environment, _listen


def test_workers_get_our_allocator_settings_although_polars_has_set_its_own(monkeypatch):
    monkeypatch.setenv("_RJEM_MALLOC_CONF", "dirty_decay_ms:500")
    monkeypatch.setenv("POLARS_MAX_THREADS", "7")
    environment = _environment(RunOptions((), None, None, workers=2, processes=True), "scratch")
    assert environment["_RJEM_MALLOC_CONF"] == ALLOCATORS["_RJEM_MALLOC_CONF"]
    assert environment["POLARS_MAX_THREADS"] == "7"


def test_only_the_drivers_notices_reach_the_user(caplog):
    lines, kept = [b"INFO: noise\n", f"{NOTICE}Dataflow job 7\n".encode()], deque()
    with caplog.at_level("INFO", "personaworlds"):
        _listen(lines, kept)
    assert caplog.messages == ["Dataflow job 7"] and list(kept) == lines
