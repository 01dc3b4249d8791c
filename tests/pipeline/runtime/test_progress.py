from personaworlds.pipeline.runtime.job import Job
from personaworlds.pipeline.runtime.progress import Progress
from personaworlds.pipeline.runtime.stage import Stage
from personaworlds.storage.location import Location


def test_a_store_that_fails_a_poll_does_not_end_the_job(tmp_path, monkeypatch):
    def unavailable(_):
        raise OSError("503")

    job, stage = Job(Location.of(tmp_path), *[None] * 7), Stage("one", "", lambda _: 1, lambda *_: 0, None, (), ())
    progress = Progress(job, [stage])
    stage.run(job)
    with monkeypatch.context() as patch:
        patch.setattr(Location, "files", unavailable)
        progress.poll()
    assert not progress.finished
    progress.poll()
    assert progress.finished
