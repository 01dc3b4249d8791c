"""Asks several users at once. A user's agent is made and called in one thread, so it sees what it would see alone."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from threading import Event, Lock, Semaphore

import polars as pl

from personaworlds.harness.agents.base import AgentSpec
from personaworlds.harness.history import Row, VisibleHistory
from personaworlds.harness.model_calls import OverBudget
from personaworlds.harness.replay import histories_for
from personaworlds.harness.runner import AgentRunner, Stopped, ask, ask_user
from personaworlds.reader.release import Release


def ask_in_parallel(
    spec: AgentSpec, release: Release, questions: pl.DataFrame, save: Callable[[Row], None], workers: int
) -> None:
    """Calls `save` with each record as it comes, one call at a time.

    What `save` raises, a `Failure` or an interrupt stops every user. Answers under way are saved first.
    """
    if workers == 1:  # In the caller's thread, which an agent that uses signals or a shared connection needs.
        for record in ask(spec, release, questions):
            save(record)
        return
    stop, saving, idle_workers = Event(), Lock(), Semaphore(workers)

    def run_user(history: VisibleHistory, own_questions: pl.DataFrame) -> None:
        try:
            for record in ask_user(AgentRunner(spec, stop), release, history, own_questions):
                with saving:
                    save(record)
        except Stopped:
            pass
        except BaseException:
            stop.set()
            raise
        finally:
            idle_workers.release()

    users = []
    with ThreadPoolExecutor(workers) as threads:
        try:
            for history, own_questions in histories_for(release, questions):
                idle_workers.acquire()  # Or every history would be loaded, to wait in the pool's queue.
                if stop.is_set():
                    break
                users.append(threads.submit(run_user, history, own_questions))
            wait(users)
        finally:
            stop.set()
    if errors := [error for user in users if (error := user.exception())]:
        # Reaching the cap is an ordinary end, which must not hide a failure.
        raise next((error for error in errors if not isinstance(error, OverBudget)), errors[0])
