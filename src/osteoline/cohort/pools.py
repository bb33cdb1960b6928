"""Where a batch's jobs run on this machine: in its own process, or in workers that may die."""

import os
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from typing import Protocol

import cv2

from osteoline.cohort.jobs import Job, Outcome, attempt, failure
from osteoline.core.errors import OsteolineError

TIME_LIMIT_S = 600
LOST = "its worker died twice: the file crashes a decoder, or memory ran out"

_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPJ_NUM_THREADS"], "1"
)


class Pool(Protocol):
    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Outcome]]:
        """Each job's index and outcome, as it ends."""

    def close(self) -> None: ...


class InProcess:
    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Outcome]]:
        for index, job in enumerate(jobs):
            with _decoders_silenced():
                outcome = attempt(job)
            yield index, outcome

    def close(self) -> None:
        pass


class Processes:
    """One executor a worker, so that a death is laid at one job's door and disturbs no other."""

    def __init__(self, count: int | None = None) -> None:
        import loky

        # loky replaces a worker whose memory has grown, which is nothing to warn of.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        self._count = count or loky.cpu_count()
        self._executor = loky.ProcessPoolExecutor
        self._workers: dict[int, loky.ProcessPoolExecutor] = {}
        self._lifeline = Pipe(duplex=False)

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Outcome]]:
        waiting, free, retried = deque(range(len(jobs))), list(range(self._count)), set()
        running: dict[Future[Outcome], tuple[int, int, float]] = {}
        while waiting or running:
            while waiting and free:
                index, worker = waiting.popleft(), free.pop()
                deadline = time.monotonic() + TIME_LIMIT_S
                running[self._submit(worker, jobs[index])] = index, worker, deadline
            wait(running, timeout=1, return_when=FIRST_COMPLETED)
            for future, (index, worker, deadline) in list(running.items()):
                ended = future.done()
                if not ended and time.monotonic() < deadline:
                    continue
                del running[future]
                free.append(worker)
                if ended and not isinstance(future.exception(), BrokenExecutor):
                    yield index, future.result()
                    continue
                self._stop(worker)
                if index in retried:
                    cause = LOST if ended else f"it twice took over {TIME_LIMIT_S} seconds"
                    yield index, failure(jobs[index], OsteolineError(cause))
                else:
                    retried.add(index)
                    waiting.appendleft(index)

    def close(self) -> None:
        for worker in list(self._workers):
            self._stop(worker)
        for end in self._lifeline:
            end.close()
        # A feeder that is cut off at exit leaves loky warning of a leaked semaphore.
        for thread in threading.enumerate():
            if thread.name == "QueueFeederThread":
                thread.join(0.2)

    def _submit(self, worker: int, job: Job) -> Future[Outcome]:
        if worker in self._workers:
            with suppress(BrokenExecutor):  # It died while idle.
                return self._workers[worker].submit(attempt, job)
            self._stop(worker)
        self._workers[worker] = self._executor(
            1, initializer=_prepare, initargs=self._lifeline[:1], env=_ONE_THREAD
        )
        return self._workers[worker].submit(attempt, job)

    def _stop(self, worker: int) -> None:
        with warnings.catch_warnings(action="ignore"):
            self._workers.pop(worker).shutdown(kill_workers=True)


def _prepare(lifeline: Connection) -> None:
    def exit_with_the_batch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    threading.Thread(target=exit_with_the_batch, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    cv2.setNumThreads(1)


@contextmanager
def _decoders_silenced() -> Iterator[None]:
    """The C decoders write to standard error themselves; a bad file gets our one line."""
    original, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)
        os.close(nowhere)
