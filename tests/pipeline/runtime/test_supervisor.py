from personaworlds.pipeline.runtime.driver import RunOptions
from personaworlds.pipeline.runtime.supervisor import ALLOCATORS, _environment


def test_workers_get_our_allocator_settings_although_polars_has_set_its_own(monkeypatch):
    monkeypatch.setenv("_RJEM_MALLOC_CONF", "dirty_decay_ms:500")
    monkeypatch.setenv("POLARS_MAX_THREADS", "7")
    environment = _environment(RunOptions((), None, None, workers=2, processes=True), "scratch")
    assert environment["_RJEM_MALLOC_CONF"] == ALLOCATORS["_RJEM_MALLOC_CONF"]
    assert environment["POLARS_MAX_THREADS"] == "7"
